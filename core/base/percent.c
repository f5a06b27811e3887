#include "base/percent.h"

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9') {
        return digit - '0';
    }
    int lower = digit | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool percent_decode(const char *text, size_t *length, char *out)
{
    bool well_formed = true;
    size_t written = 0;
    for (size_t i = 0, end = *length; i < end; i++) {
        char byte = text[i];
        if (byte == '%') {
            int high = i + 2 < end ? hex_value(text[i + 1]) : -1;
            int low = high >= 0 ? hex_value(text[i + 2]) : -1;
            if (low >= 0) {
                byte = (char)(high * 16 + low);
                i += 2;
            } else {
                well_formed = false;
            }
        }
        out[written++] = byte;
    }
    *length = written;
    return well_formed;
}
