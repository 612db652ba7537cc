/* The stack of sources being read, and finding and reading included files. */
#include "base/file.h"
#include "base/system.h"
#include "base/utf8.h"
#include "lang/preprocess/preprocessor.h"

/* What a system call counts for against the limits, so that they bound the time as well. */
enum { LEAST_BYTES_A_SOURCE = 256, TOKENS_A_SEARCH = 8 };

static void count_source(fr_preprocessor *pp, const char *path, uint64_t bytes, fr_place from)
{
    if (bytes <= FR_MAX_SOURCE_BYTES)
        pp->source_bytes += fr__greater((int64_t)bytes, LEAST_BYTES_A_SOURCE);
    if (bytes > FR_MAX_SOURCE_BYTES || pp->source_bytes > FR_MAX_SOURCE_BYTES)
        fr__refuse_as(pp->t, FR_ERROR_LIMIT, from, "%s takes the source past the limit of %d MiB",
                      fr__quoted(path).text, FR_MAX_SOURCE_BYTES >> 20);
}

static void open_source(fr_preprocessor *pp, const char *path, const char *text, size_t length)
{
    FR_PUSH(pp->t, pp->sources, pp->source_count,
            {fr__lexer(pp->t, path, text, length), path, pp->conditional_count});
}

void fr__push_source(fr_preprocessor *pp, const char *path, const char *text)
{
    size_t length = strnlen(text, FR_MAX_SOURCE_BYTES + 1);
    count_source(pp, path, length, (fr_place){0});
    char *copy = memcpy(FR_ALLOT(pp->t, char, length + 1), text, length);
    open_source(pp, fr__name(pp->t, path)->text, copy, length);
}

/* The path of `name` in the folder that is the first `length` bytes of `folder`, if it is there. */
static const char *look_in(fr_preprocessor *pp, const char *folder, size_t length, const char *name)
{
    bool needs_slash = length > 0 && folder[length - 1] != '/';
    const char *path =
        fr__format(pp->t, "%.*s%s%s", (int)length, folder, needs_slash ? "/" : "", name);
    return fr__is_regular_file(path) ? fr__name(pp->t, path)->text : NULL;
}

static const char *name_in(fr_preprocessor *pp, fr_place place, fr_tokens line, bool *is_quoted)
{
    if (line.count && line.items[0].kind == FR_TOKEN_WORD) line = fr__expand_all(pp, line);
    const char *spelled = fr__spell_tokens(pp->t, line);
    *is_quoted = spelled[0] == '"';
    const char *end =
        *is_quoted || spelled[0] == '<' ? strchr(spelled + 1, *is_quoted ? '"' : '>') : NULL;
    if (!end) fr__refuse(pp->t, place, "expected \"FILENAME\" or <FILENAME>");
    size_t length = (size_t)(end - spelled) - 1;
    char *name = FR_ALLOT(pp->t, char, length + 1);
    for (size_t i = 0; i < length; i++)
        name[i] =
            spelled[i + 1] == '\\' ? '/' : spelled[i + 1]; /* As sources from Windows have it. */
    return name;
}

const char *fr__find_include(fr_preprocessor *pp, fr_place place, fr_tokens line, const char **name)
{
    fr__count_expansion(pp, place, TOKENS_A_SEARCH);
    bool is_quoted;
    *name = name_in(pp, place, line, &is_quoted);
    if (**name == '/') return look_in(pp, "", 0, *name);

    const char *includer = pp->sources[pp->source_count - 1].path, *slash = strrchr(includer, '/');
    size_t folder_length = slash ? (size_t)(slash - includer) + 1 : 0;
    const char *path = is_quoted ? look_in(pp, includer, folder_length, *name) : NULL;
    for (size_t i = 0; !path && i < pp->options->include_folder_count; i++) {
        const char *folder = pp->options->include_folders[i];
        path = look_in(pp, folder, strlen(folder), *name);
    }
    return path;
}

/* The file is closed before anything can end the translation. */
static char *read_file(fr_preprocessor *pp, const char *path, fr_place from, size_t *length)
{
    fr_file file;
    fr_error *error = fr__file_open(path, &file);
    char *text = NULL;
    if (!error) {
        if (file.size <= FR_MAX_SOURCE_BYTES) text = FR_NEW(&pp->t->arena, char, file.size + 1);
        if (text) error = fr__file_read(&file, 0, text, file.size, length);
        fr__file_close(&file);
    }
    if (error) {
        fr_error *placed = fr__error_at(error->status, from, "%s", error->message);
        fr__error_release(error);
        fr__abandon(pp->t, placed);
    }
    count_source(pp, path, file.size, from);
    if (!text) fr__abandon(pp->t, fr__no_memory());
    return text;
}

void fr__include(fr_preprocessor *pp, fr_place place, fr_tokens line)
{
    const char *name, *path = fr__find_include(pp, place, line, &name);
    if (!path && fr__is_guessing(pp)) return;
    if (!path) fr__refuse(pp->t, place, "%s file not found", fr__quoted(name).text);
    fr__count_expansion(pp, place, TOKENS_A_SEARCH * pp->once_only_count);
    for (size_t i = 0; i < pp->once_only_count; i++)
        if (fr__is_same_file(pp->once_only[i], path)) return;
    if (pp->source_count > FR_MAX_INCLUDE_DEPTH)
        fr__refuse_as(pp->t, FR_ERROR_LIMIT, place, "#include is nested past the limit of %d",
                      FR_MAX_INCLUDE_DEPTH);
    size_t length = 0;
    const char *text = read_file(pp, path, place, &length);
    if (strlen(text) != length)
        fr__refuse(pp->t, place, "%s holds a NUL byte; save it as UTF-8", fr__quoted(path).text);
    open_source(pp, path, text, length);
}
