# Turns a file of SQL statements into C macros, so that the SQL can be read as SQL.
#
#   --> NAME(first, second)   begins the macro SQL_TEXT_NAME; `(...)` repeats the last list
#   :second                   becomes ?2
#   {other}                   becomes the text of another entry, of this file or the driver's
#   {other(text)}             the same for an entry `other(*)`, in which {*} becomes that text
#   -- at a line's start      is a comment

function finish() {
    if (name != "") printf "#define SQL_TEXT_%s%s \"%s\"\n", name, parameter, text
}

function translate(line,    done, word) {
    gsub(/"/, "\\\"", line)
    while (match(line, /::|:[a-z_]+|[{]([*]|[A-Za-z_]+([(][:a-z_, ]+[)])?)[}]/)) {
        word = substr(line, RSTART + 1, RLENGTH - 1)
        done = done substr(line, 1, RSTART - 1)
        line = substr(line, RSTART + RLENGTH)
        if (word == ":") {
            done = done "::"
        } else if (word == "*}") {
            done = done "\" given \""
        } else if (sub(/[}]/, "", word)) {
            word = translate(word)
            sub(/[(]/, "(\"", word)
            sub(/[)]/, "\")", word)
            done = done "\" SQL_TEXT_" word " \""
        } else if (word in number) {
            done = done "?" number[word]
        } else {
            printf "%s:%d: %s has no argument \"%s\"\n", FILENAME, FNR, name, word > "/dev/stderr"
            exit 1
        }
    }
    return done line
}

/^-->/ {
    finish()
    count = split($0, words, /[ (),]+/)
    name = words[2]
    text = ""
    parameter = words[3] == "*" ? "(given)" : ""
    if (words[3] != "..." && words[3] != "*") {
        split("", number)
        for (i = 3; i <= count; i++) number[words[i]] = i - 2
    }
    next
}

NF > 0 && $1 != "--" {
    $1 = $1
    text = text (text == "" ? "" : " ") translate($0)
}

END { finish() }
