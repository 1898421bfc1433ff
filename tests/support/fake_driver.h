/* How tests steer the stand-in driver, and what it shows them. */
#pragma once

/* Variables: the nvJitLink with which it links; its CUDA version; whether it loads only what it has
 * linked itself. */
#define FAKE_DRIVER_LINKER "ACCD_TEST_NVJITLINK_13"
#define FAKE_DRIVER_VERSION "ACCD_TEST_DRIVER_VERSION"
#define FAKE_DRIVER_IS_CHOOSY "ACCD_TEST_DRIVER_IS_CHOOSY"

/* The file that gets the latest module, and the line that it prints for a link of its own. */
#define FAKE_DRIVER_MODULE "loaded.cubin"
#define FAKE_DRIVER_LINKS "the driver links"
