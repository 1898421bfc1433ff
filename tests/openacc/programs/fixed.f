C     Fixed form, with a continued directive.
      REAL FUNCTION OLD(X, N)
C$ACC ROUTINE SEQ DEVICE_TYPE(NVIDIA)                                   SEQ00010
C$ACC&BIND('old_cuda')
      OLD = X * REAL(N) + 1006.5
      END
