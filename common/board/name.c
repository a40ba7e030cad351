/* Compiled anew for each image. */
#include "serial.h"

const char image_name[] = IMAGE_NAME;
