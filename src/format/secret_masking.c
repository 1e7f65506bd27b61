/* A secret is recognised by the name before it, by its place in a URL, or by its own prefix. Where it is unclear how
 * far a secret goes, this masks too much rather than too little. */
#include "format/secret_masking.h"

#include <string.h>

/* Lists of words are in lower case, with a space after each. */
static const char PASSWORDS[] = "password passwords passwd passphrase passcode secret secrets authorization sshpass "
                                "dbpass storepass keypass ";
static const char AMBIGUOUS[] = "key pass pw pwd auth psk pat jwt sig signature cookie credential credentials creds ";
/* Before "key" or "token", these say whether it is a secret. */
static const char SECRET_KINDS[] = "api access secret private auth license licence encryption signing master account ";
static const char PLAIN_KINDS[] = "sort primary foreign partition group join index cache public label input output "
                                  "eos bos pad unk sep cls mask start end stop special max min num per ";
/* After a description at the end of a name, the value is not a secret. An encoding there is ignored. */
static const char DESCRIPTIONS[] = "file files path dir directory name id type mode method format length len size "
                                   "count limit env var fd stdin prompt url ";
static const char ENCODINGS[] = "value string str data hex b base ";
/* An option whose name starts with one of these takes no value. */
static const char SWITCHES[] = "no ask use show skip prompt ";
static const char BOOLEANS[] = "true false yes no on off none ";
static const char SCHEMES[] = "bearer basic token digest negotiate ";
static const char SCRIPT_OPTIONS[] = "-c -lc -ec -xc -ic -exc -euc -euxc --command --wrap ";

/* These two lists are case-sensitive. Ordinary names can have a short prefix too, so a random part must follow. */
static const char TOKEN_PREFIXES[] = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xoxs- xapp- AKIA "
                                     "sk_live_ sk_test_ rk_live_ sk-ant- sk-proj- AIza ya29. dckr_pat_ dop_v1_ eyJ ";
static const char SHORT_PREFIXES[] = "sk- hf_ npm_ pypi- hvs. SG. ASIA ";

/* Programs that take a password in an option of one letter. */
static const struct program {
    const char *names;
    char option;
    bool is_attached; /* else it may also be the next argument */
} PROGRAMS[] = {
    {"mysql mysqldump mysqladmin mysqlimport mariadb mariadb-dump 7z 7za ", 'p', true},
    {"sshpass mongo mongosh mongodump mongorestore login ", 'p', false},
    {"zip unzip ipmitool sqlcmd ", 'P', false},
    {"redis-cli ", 'a', false},
};

enum { MASK_LENGTH = 3, SHORTEST_TOKEN = 8, SHORTEST_RANDOM = 16, LONGEST_PLAIN_NUMBER = 3 };

/* Which values of a name are masked. */
enum suspicion { SUSPECT_NONE, SUSPECT_RANDOM, SUSPECT_MOST, SUSPECT_ALL };

struct span {
    char *start, *end;
};

struct scan {
    char *start, *end;
    bool is_cut;
    const struct program *program; /* the last program named, until its password has been found */
};

static const struct span NOTHING = {NULL, NULL};

static bool is_one_of(char letter, const char *set)
{
    return letter != '\0' && strchr(set, letter) != NULL;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

static bool is_letter(char letter)
{
    return is_upper(letter) || (letter >= 'a' && letter <= 'z');
}

static bool is_in_name(char letter)
{
    return is_letter(letter) || is_digit(letter) || is_one_of(letter, "_-.");
}

static bool is_break(char letter)
{
    return letter == '\0' || is_one_of(letter, " \t\r\n");
}

static size_t size_of(struct span span)
{
    return (size_t)(span.end - span.start);
}

/* Outside the command line there are only zero bytes. */
static char peek(const struct scan *scan, const char *at, ptrdiff_t offset)
{
    return (char)(offset >= scan->start - at && offset < scan->end - at ? at[offset] : '\0');
}

static char *skip(const struct scan *scan, char *at, const char *set)
{
    while (is_one_of(peek(scan, at, 0), set))
        at++;
    return at;
}

/* Returns the first character that is in the set, or the end of the argument. */
static char *find(const struct scan *scan, char *at, const char *set)
{
    while (peek(scan, at, 0) != '\0' && !is_one_of(*at, set))
        at++;
    return at;
}

static bool starts_with(struct span text, const char *prefix, size_t size)
{
    return size_of(text) >= size && memcmp(text.start, prefix, size) == 0;
}

static struct span name_at(const struct scan *scan, char *at)
{
    struct span name = {at, at};
    while (is_in_name(peek(scan, name.end, 0)))
        name.end++;
    return name;
}

/* Returns the start of the longest listed word that the text ends with, ignoring case, or NULL. */
static char *find_ending(struct span text, const char *list)
{
    char *found = NULL;
    for (size_t size, same; *list != '\0'; list += size + 1) {
        size = strcspn(list, " ");
        if (size > size_of(text))
            continue;
        char *start = text.end - size;
        for (same = 0; same < size && start[same] + (is_upper(start[same]) ? 'a' - 'A' : 0) == list[same];)
            same++;
        found = same == size && (found == NULL || start < found) ? start : found;
    }
    return found;
}

static bool is_listed(struct span text, const char *list)
{
    return find_ending(text, list) == text.start;
}

/* Returns whether `at` is a word boundary, as between the words of "api_key" or "apiKey". */
static bool is_boundary(struct span name, const char *at)
{
    return at == name.start || at == name.end || !is_letter(at[-1]) || !is_letter(*at) ||
           (is_upper(*at) && !is_upper(at[-1]));
}

/* Returns the start of a listed word that ends at `end` or before the digits and separators there, or NULL. */
static char *find_word(struct span name, char *end, const char *list)
{
    while (end > name.start && !is_letter(end[-1]))
        end--;
    char *start = find_ending((struct span){name.start, end}, list);
    return start != NULL && is_boundary(name, start) ? start : NULL;
}

/* Judges the name as if it ended at `end`. */
static enum suspicion suspect_word(struct span name, char *end)
{
    struct span head = {name.start, end};
    char *token = find_ending(head, "token "), *key = find_ending(head, "key keys tokens ");
    char *word = token != NULL ? token : key;
    if (find_ending(head, PASSWORDS) != NULL || (word != NULL && find_word(name, word, SECRET_KINDS) != NULL))
        return SUSPECT_ALL;
    if (word != NULL && find_word(name, word, PLAIN_KINDS) != NULL)
        return SUSPECT_NONE;
    if (token != NULL)
        return SUSPECT_ALL;
    if (find_word(name, end, AMBIGUOUS) != NULL)
        return SUSPECT_MOST;
    return key != NULL && is_boundary(name, key) ? SUSPECT_RANDOM : SUSPECT_NONE;
}

/* The last word of a name says what its value is, so any other word counts for one level of suspicion less. */
static enum suspicion suspect_name(struct span name)
{
    char *encoding = find_word(name, name.end, ENCODINGS);
    name.end = encoding != NULL ? encoding : name.end;
    while (name.end > name.start && !is_letter(name.end[-1]))
        name.end--;
    if (find_word(name, name.end, DESCRIPTIONS) != NULL)
        return SUSPECT_NONE;
    int most = SUSPECT_NONE;
    for (char *end = name.end; end > name.start; end--) {
        if (!is_letter(end[-1]) || !is_boundary(name, end))
            continue;
        int suspicion = (int)suspect_word(name, end) - (end != name.end);
        most = suspicion > most ? suspicion : most;
    }
    return (enum suspicion)most;
}

static bool has_random_part(struct span text)
{
    size_t run = 0;
    for (const char *at = text.start; at < text.end && run < SHORTEST_RANDOM; at++)
        run = is_letter(*at) || is_digit(*at) ? run + 1 : 0;
    return run == SHORTEST_RANDOM;
}

/* Matches values such as "2", "0.15", or sort's "3,3nr". */
static bool is_small_number(struct span value)
{
    size_t digits = 0, numbers = 0;
    for (const char *at = value.start; at < value.end; at++) {
        digits = is_digit(*at) ? digits + 1 : 0;
        numbers += digits == 1;
        bool may_start = at == value.start || is_one_of(at[-1], ".,");
        if (digits > LONGEST_PLAIN_NUMBER || (digits == 1 && !may_start) ||
            (digits == 0 && (numbers == 0 || !is_one_of(*at, ".,bdfghinrMRV"))))
            return false;
    }
    return true;
}

/* Base64 may start with a slash too. */
static bool is_path(struct span value)
{
    return starts_with(value, "./", 2) || starts_with(value, "../", 3) || starts_with(value, "~/", 2) ||
           (starts_with(value, "/", 1) && !has_random_part(value));
}

static bool is_secret(const struct scan *scan, struct span value, enum suspicion suspicion)
{
    if (suspicion == SUSPECT_ALL || (scan->is_cut && value.end == scan->end))
        return true;
    if (is_path(value) || is_small_number(value) || is_listed(value, BOOLEANS))
        return false;
    return suspicion == SUSPECT_MOST || has_random_part(value);
}

static struct span argument_before(const struct scan *scan, char *end)
{
    struct span argument = {end, end};
    while (peek(scan, argument.start, -1) != '\0')
        argument.start--;
    return argument;
}

/* Returns whether the argument that starts here is a command for a shell. */
static bool is_script(const struct scan *scan, char *argument)
{
    return argument > scan->start && is_listed(argument_before(scan, argument - 1), SCRIPT_OPTIONS);
}

/* Returns the quotation mark that is open after a character, or '\0'. */
static char quote_after(char quote, char letter)
{
    return (char)(quote == letter ? '\0' : quote == '\0' && is_one_of(letter, "'\"") ? letter : quote);
}

static char quote_open_after(struct span text)
{
    char quote = '\0';
    for (const char *at = text.start; at < text.end; at++)
        quote = quote_after(quote, *at);
    return quote;
}

/* Returns the rest of a shell word, without the quotation marks around it and the operators after it. `quote` was
 * opened within the word, and `outer` before it. */
static struct span shell_word(const struct scan *scan, char *start, char quote, char outer)
{
    char *end = start, open = quote;
    for (; peek(scan, end, 0) != '\0'; end++) {
        if (open == '\0' && (is_break(*end) || (*end == outer && is_break(peek(scan, end, 1)))))
            break;
        if (*end == '\\' && peek(scan, end, 1) != '\0')
            end++;
        else
            open = quote_after(open, *end);
    }
    while (open == '\0' && end > start && is_one_of(end[-1], ";&|)"))
        end--;
    if (quote == '\0' && end - start >= 2 && is_one_of(*start, "'\"") && end[-1] == *start)
        return (struct span){start + 1, end - 1};
    return (struct span){start, end - (end > start && end[-1] == quote)};
}

static struct span json_string_at(const struct scan *scan, char *start)
{
    char *end = start + 1;
    while (peek(scan, end, 0) != '\0' && *end != '"')
        end += *end == '\\' && peek(scan, end, 1) != '\0' ? 2 : 1;
    return (struct span){start + 1, end};
}

/* Returns the value that starts here and belongs to the name. */
static struct span value_at(const struct scan *scan, struct span name, char *start)
{
    if (peek(scan, start, -1) == '\0')
        return (struct span){start, find(scan, start, "")};
    if (peek(scan, name.end, 0) == '"' && peek(scan, start, 0) == '"')
        return json_string_at(scan, start);
    char *word = name.start;
    while (!is_break(peek(scan, word, -1)))
        word--;
    if (is_one_of(peek(scan, name.start, -1), "?&") && find(scan, word, "?") < name.start)
        return (struct span){start, find(scan, start, "& \t\r\n\"")};
    if (peek(scan, word, -1) == '\0' && !is_script(scan, word) && !is_break(peek(scan, name.end, 0)))
        return (struct span){start, find(scan, start, "")};
    return shell_word(scan, start, quote_open_after((struct span){word, start}),
                      quote_open_after(argument_before(scan, word)));
}

/* Returns the start of the next word or argument. */
static char *next_word(const struct scan *scan, char *at)
{
    if (at < scan->end && *at == '\0')
        return at + 1;
    for (at = skip(scan, at, " \t"); peek(scan, at, 0) == '\\' && peek(scan, at, 1) == '\n';)
        at = skip(scan, at + 2, " \t");
    return at;
}

/* Returns the word after an option, unless that is an option too. A password may start with a dash. */
static struct span value_after(const struct scan *scan, struct span option)
{
    char *start = next_word(scan, option.end);
    struct span next = name_at(scan, start);
    bool is_option = starts_with(next, "--", 2) || (starts_with(next, "-", 1) && size_of(next) <= 2);
    is_option &= !scan->is_cut || next.end < scan->end;
    if (start == option.end || (is_option && (is_break(peek(scan, next.end, 0)) || *next.end == '=')))
        return NOTHING;
    return value_at(scan, option, start);
}

/* As in "--password X". */
static struct span value_of_option(const struct scan *scan, struct span name)
{
    struct span first = {skip(scan, name.start, "-"), NULL};
    for (first.end = first.start; first.end < name.end && is_letter(*first.end);)
        first.end++;
    return first.start == name.start || is_listed(first, SWITCHES) ? NOTHING : value_after(scan, name);
}

/* As in "password=X", "Authorization: Basic X" and JSON. */
static struct span value_of_setting(const struct scan *scan, struct span name)
{
    char *sign = skip(scan, skip(scan, name.end, "\\'\"]"), " ");
    if (!is_one_of(peek(scan, sign, 0), "=:") || (*sign == ':' && is_one_of(peek(scan, sign, 1), ":/")))
        return NOTHING;
    char *start = *sign == ':' || sign[-1] == ' ' ? next_word(scan, sign + 1) : sign + 1;
    struct span scheme = name_at(scan, start);
    if (find_ending(name, "authorization ") != NULL && is_listed(scheme, SCHEMES))
        start = next_word(scan, scheme.end);
    return start == sign + 1 && peek(scan, start, 0) == '\0' ? NOTHING : value_at(scan, name, start);
}

static struct span find_named_secret(struct scan *scan, struct span name)
{
    if (is_listed(name, "bearer ") && is_break(peek(scan, name.end, 0)))
        return value_after(scan, name);
    enum suspicion suspicion = suspect_name(name);
    if (suspicion == SUSPECT_NONE)
        return NOTHING;
    struct span value = value_of_setting(scan, name);
    value = value.start != NULL ? value : value_of_option(scan, name);
    return value.start != NULL && is_secret(scan, value, suspicion) ? value : NOTHING;
}

/* Returns the rest of the name after a listed prefix. */
static struct span after_prefix(struct span name, const char *list)
{
    for (size_t size; *list != '\0'; list += size + 1) {
        size = strcspn(list, " ");
        if (starts_with(name, list, size))
            return (struct span){name.start + size, name.end};
    }
    return NOTHING;
}

static struct span find_token(struct scan *scan, struct span name)
{
    struct span known = after_prefix(name, TOKEN_PREFIXES), likely = after_prefix(name, SHORT_PREFIXES);
    bool is_cut = scan->is_cut && name.end == scan->end;
    bool is_token = (known.start != NULL && (is_cut || size_of(known) >= SHORTEST_TOKEN)) ||
                    (likely.start != NULL && (is_cut || has_random_part(likely)));
    return is_token ? name : NOTHING;
}

static struct span find_private_key(struct scan *scan, struct span name)
{
    static const char HEADING[] = "PRIVATE KEY-----";
    if (!starts_with((struct span){name.start, scan->end}, HEADING, sizeof HEADING - 1))
        return NOTHING;
    return (struct span){name.start + sizeof HEADING - 1, find(scan, name.start, "")};
}

/* As in "scheme://user:X@host" and "scheme://X@host". People do not always escape a '/' or an '@' in it. */
static struct span find_url_password(struct scan *scan, struct span name)
{
    if (!starts_with((struct span){name.end, scan->end}, "://", 3))
        return NOTHING;
    char *user = name.end + 3, *colon = find(scan, user, ":/[ \t\n"), *last = find(scan, user, " \t\n");
    bool has_colon = peek(scan, colon, 0) == ':';
    char *start = has_colon ? colon + 1 : user, *port_end = skip(scan, start, "0123456789");
    if (has_colon && port_end > start && peek(scan, port_end, 0) == '/')
        return NOTHING;
    char *end = find(scan, start, has_colon ? "@ \t\n" : "@/ \t\n");
    if (peek(scan, end, 0) != '@')
        return scan->is_cut && end == scan->end ? (struct span){start, end} : NOTHING;
    for (char *at = end; at < last && *at != '/'; at++)
        end = *at == '@' ? at : end;
    if (has_random_part((struct span){user, has_colon ? colon : end}))
        return (struct span){user, end};
    return has_colon ? (struct span){start, end} : NOTHING;
}

/* As in "user:X@host", but not "image:tag@sha256:...". */
static struct span find_login_password(struct scan *scan, struct span name)
{
    char before = peek(scan, name.start, -1);
    if (peek(scan, name.end, 0) != ':' || !(is_break(before) || is_one_of(before, "='\"")))
        return NOTHING;
    char *end = find(scan, name.end, "@/ \t\n");
    if (peek(scan, end, 0) != '@' || is_listed(name_at(scan, end + 1), "sha256 "))
        return NOTHING;
    return (struct span){name.end + 1, end};
}

/* As in "jdbc:oracle:thin:user/X@host". */
static struct span find_oracle_password(struct scan *scan, struct span name)
{
    if (!is_listed(name, "oracle ") || peek(scan, name.end, 0) != ':')
        return NOTHING;
    char *slash = find(scan, name.end, "/@ \t\n"), *end = find(scan, slash, "@ \t\n");
    bool has_end = peek(scan, end, 0) == '@' || (scan->is_cut && end == scan->end);
    return peek(scan, slash, 0) == '/' && has_end ? (struct span){slash + 1, end} : NOTHING;
}

/* As in curl's "-u user:X", but not "-u 1000:1000". */
static struct span find_user_password(struct scan *scan, struct span name)
{
    if (!is_listed(name, "-u --user --proxy-user "))
        return NOTHING;
    struct span value = peek(scan, name.end, 0) == '=' ? value_at(scan, name, name.end + 1) : value_after(scan, name);
    char *colon = value.start == NULL ? NULL : memchr(value.start, ':', size_of(value));
    if (colon == NULL || (colon > value.start && skip(scan, value.start, "0123456789") == colon) ||
        peek(scan, colon, 1) == '/')
        return NOTHING;
    return (struct span){colon + 1, value.end};
}

static struct span find_program_password(struct scan *scan, struct span name)
{
    const struct program *program = scan->program;
    for (size_t i = 0; i < sizeof PROGRAMS / sizeof *PROGRAMS; i++)
        if (is_break(peek(scan, name.end, 0)) && is_listed(name, PROGRAMS[i].names))
            scan->program = &PROGRAMS[i];
    if (program == NULL || !is_break(peek(scan, name.start, -1)) ||
        !starts_with(name, (const char[]){'-', program->option}, 2))
        return NOTHING;
    scan->program = NULL;
    name.end = name.start + 2;
    if (!is_break(peek(scan, name.end, 0)))
        return value_at(scan, name, name.end);
    return program->is_attached ? NOTHING : value_after(scan, name);
}

/* Returns the end of the mask. All masks have one length, which also hides the length of the secret. */
static char *mask(struct scan *scan, struct span secret)
{
    size_t size = size_of(secret) < MASK_LENGTH ? size_of(secret) : MASK_LENGTH;
    memset(secret.start, '*', size);
    memmove(secret.start + size, secret.end, (size_t)(scan->end - secret.end));
    scan->end -= size_of(secret) - size;
    return secret.start + size;
}

/* Returns where the scan goes on. */
static char *mask_at_name(struct scan *scan, struct span name)
{
    static struct span (*const FINDERS[])(struct scan *, struct span) = {
        find_token,        find_private_key,   find_url_password,   find_program_password,
        find_named_secret, find_user_password, find_login_password, find_oracle_password};
    for (size_t i = 0; i < sizeof FINDERS / sizeof *FINDERS; i++) {
        struct span secret = FINDERS[i](scan, name);
        if (secret.start == secret.end)
            continue;
        char *end = mask(scan, secret);
        /* What lies between a name and its secret may be one too. */
        return secret.start < name.end ? end : name.end;
    }
    return name.end;
}

size_t secrets_mask(char *arguments, size_t size, bool is_cut)
{
    struct scan scan = {arguments, arguments + size, is_cut, NULL};
    for (char *at = arguments; at < scan.end;)
        at = is_in_name(*at) ? mask_at_name(&scan, name_at(&scan, at)) : at + 1;
    /* The whole buffer may be written to a journal. */
    memset(scan.end, 0, size - (size_t)(scan.end - arguments));
    return (size_t)(scan.end - arguments);
}
