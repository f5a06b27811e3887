#include "form.h"

#include "base/error.h"

struct form {
    size_t count;
    struct field {
        struct text name, value;
    } fields[]; /* and after them their text */
};

static struct text decode(struct text encoded, char **out)
{
    for (size_t i = 0; i < encoded.length; i++) {
        (*out)[i] = (char)(encoded.data[i] == '+' ? ' ' : encoded.data[i]);
    }
    struct text decoded;
    text_percent_decode((struct text){*out, encoded.length}, *out, &decoded);
    *out += decoded.length;
    return decoded;
}

struct form *form_parse(struct text encoded)
{
    size_t most = 1;
    for (size_t i = 0; i < encoded.length; i++) {
        most += encoded.data[i] == '&';
    }
    struct form *form =
        allocated(malloc(sizeof *form + most * sizeof *form->fields + encoded.length));
    char *out = (char *)&form->fields[most];
    for (form->count = 0; encoded.data;) {
        struct text pair = text_cut(&encoded, '&');
        if (pair.length > 0) {
            struct field *field = &form->fields[form->count++];
            field->name = decode(text_cut(&pair, '='), &out);
            field->value = decode(pair, &out);
        }
    }
    return form;
}

struct text form_get(const struct form *form, const char *name)
{
    for (size_t i = 0; form && i < form->count; i++) {
        if (text_is(form->fields[i].name, name)) {
            return form->fields[i].value;
        }
    }
    return (struct text){0};
}

struct text form_name(const struct form *form, size_t index)
{
    return form && index < form->count ? form->fields[index].name : (struct text){0};
}
