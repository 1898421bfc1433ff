/* What the run-time compilers need of this header is built in. */
