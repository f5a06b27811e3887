#include "leaf.h"

const char *leaf_version(void)
{
    return LEAF_VERSION;
}
