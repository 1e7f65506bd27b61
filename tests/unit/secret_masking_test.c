/* Command lines, written with '|' between the arguments, and what is left of them. */
#include "harness.h"

#include "format/secret_masking.h"

#include <stdio.h>
#include <stdlib.h>

struct example {
    const char *given, *masked;
};

/* The copy has no byte to spare, so that AddressSanitizer sees any access past its end. */
static char *masked(const char *line, size_t size, bool is_cut)
{
    char *arguments = malloc(size + (size == 0));
    for (size_t i = 0; i < size; i++)
        arguments[i] = (char)(line[i] == '|' ? '\0' : line[i]);
    size_t left = secrets_mask(arguments, size, is_cut);
    CU_ASSERT(left <= size);
    for (size_t i = 0; i < size; i++) {
        CU_ASSERT(i < left || arguments[i] == '\0');
        arguments[i] = (char)(arguments[i] == '\0' ? '|' : arguments[i]);
    }
    char *text = strndup(arguments, left);
    free(arguments);
    return text;
}

static void expect(const char *given, const char *wanted)
{
    char *text = masked(given, strlen(given), false);
    if (strcmp(text, wanted) != 0)
        printf("    %s became %s, not %s\n", given, text, wanted);
    CU_ASSERT_STRING_EQUAL(text, wanted);
    free(text);
}

/* Every secret starts with Q or has one early on, and nothing else has one. */
static const struct example SECRETS[] = {
    {"app|--password=Qx9 and more|-n|4|", "app|--password=***|-n|4|"},
    {"app|--token|Q23456|in.dat|", "app|--token|***|in.dat|"},
    {"app|-password|-Qwerty|x", "app|-password|***|x"},
    {"app|--pAsSwOrD=Q|--KEY|Qqqq|--clientSecret=Qabc", "app|--pAsSwOrD=*|--KEY|***|--clientSecret=***"},
    {"env|API_KEY=Q12345|PGPASSWORD=Qa&b;c|DB_PASS2=Qabc|app", "env|API_KEY=***|PGPASSWORD=***|DB_PASS2=***|app"},
    {"env|SECRET_KEY_BASE=Qabc|TOKEN_GITHUB=Qabc|APIKEY=Q1", "env|SECRET_KEY_BASE=***|TOKEN_GITHUB=***|APIKEY=**"},
    {"java|-Ddb.secret=Qabc|--conf|fs.s3a.access.key=Qabc", "java|-Ddb.secret=***|--conf|fs.s3a.access.key=***"},
    {"srun|--export=ALL,HF_TOKEN=Qabc|app", "srun|--export=ALL,HF_TOKEN=***|app"},
    {"app|--key-hex|Q0ff|--key=/QabcdefghijklmnopqrsT", "app|--key-hex|***|--key=***"},
    {"app|pg://me:Qa@b@db:5432/x|redis://:Q/a/b@db", "app|pg://me:***@db:5432/x|redis://:***@db"},
    {"java|jdbc:oracle:thin:me/Qabc@db:1521/x", "java|jdbc:oracle:thin:me/***@db:1521/x"},
    {"git|https://Q123456789abcdef0123@host/r", "git|https://***@host/r"},
    {"app|--dsn=me:Qabc@tcp(db)/x", "app|--dsn=me:***@tcp(db)/x"},
    {"curl|https://h/p?a=1&access_token=Qabc&b=2", "curl|https://h/p?a=1&access_token=***&b=2"},
    {"curl|-H|Authorization: Bearer Qabc|url", "curl|-H|Authorization: Bearer ***|url"},
    {"curl|authorization:|basic|Qabc==|url", "curl|authorization:|basic|***|url"},
    {"curl|-H|X-Api-Key: Qabc|-u|me:Qabc|url", "curl|-H|X-Api-Key: ***|-u|me:***|url"},
    {"app|{\"n\": 1, \"password\": \"Qa \\\" b\", \"m\": 2}", "app|{\"n\": 1, \"password\": \"***\", \"m\": 2}"},
    {"mysql|-u|me|-pQabc|db", "mysql|-u|me|-p***|db"},
    {"/bin/sshpass|-p|Qabc|ssh|-p|22", "/bin/sshpass|-p|***|ssh|-p|22"},
    {"app|ghp_Q123456789|x=hf_Qbcdefghijklmnopqrstuv|eyJQbGciOi.eyJzdWIi.c2ln", "app|***|x=***|***"},
    {"app|-----BEGIN RSA PRIVATE KEY-----\nQabc\n|x", "app|-----BEGIN RSA PRIVATE KEY-----***|x"},
    {"sh|-c|TOKEN=Qabc app --password 'Qa b' -n 4; ls", "sh|-c|TOKEN=*** app --password '***' -n 4; ls"},
    {"sh|-c|export A_SECRET=Qa\\ b; app \"--token=Qa b\" x", "sh|-c|export A_SECRET=***; app \"--token=***\" x"},
    {"sh|-c|app --token \\\n  Qabc && ls", "sh|-c|app --token \\\n  *** && ls"},
    {"sh|-c|curl -H 'Authorization: Bearer Qabc' url", "sh|-c|curl -H 'Authorization: Bearer ***' url"},
    {"python|-c|login(password = 'Qa b')", "python|-c|login(password = '***')"},
};

static void secrets_are_masked(void)
{
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++) {
        expect(SECRETS[i].given, SECRETS[i].masked);
        expect(SECRETS[i].masked, SECRETS[i].masked);
    }
}

static void ordinary_arguments_stay(void)
{
    static const char *const LINES[] = {
        "bench|--keys|100|--max-tokens|512|--tokens=100000|--key-size|256|--token-dropout|0.15",
        "sort|--key=2|--key|3,3nr|-k|1|secret.txt|password|keys",
        "train|--tokenizer|gpt2|--eos-token|</s>|--sort-key|name|--monkey=x|--bypass|cache|--author|me",
        "app|--password-file|pw.txt|--key|/etc/ssl/a.pem|--secret-name=db|PWD=/home/me|--auth=none",
        "psql|--no-password|db|--password|--verbose|--token|-v|--password=|next",
        "ffmpeg|-pass|1|-passlogfile|log",
        "curl|http://host:8080/a@b|ssh://git@host:22/r|http://[::1]:80/|me@host:dir|host:/a@b",
        "docker|run|-u|1000:1000|-p|80:80|image:1.2@sha256:0123",
        "app|hf_model_checkpoint_2024|sk-learn|ASIA_2020.nc|secretary=x",
        "mysql|-p|db",
        "sh|-c|sort --key=2 in >out; mkdir -p a; python -u b.py",
    };
    for (size_t i = 0; i < COUNT_OF(LINES); i++)
        expect(LINES[i], LINES[i]);
}

static void a_secret_that_is_cut_off_is_masked(void)
{
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++) {
        /* Without a scheme or a host, "me:Qabc" is like any other pair. */
        for (size_t size = 0; size <= strlen(SECRETS[i].given) && strstr(SECRETS[i].given, "--dsn") == NULL; size++) {
            char *text = masked(SECRETS[i].given, size, true);
            if (strchr(text, 'Q') != NULL)
                printf("    %s\n", text);
            CU_ASSERT_PTR_NULL(strchr(text, 'Q'));
            free(text);
        }
    }
}

static size_t count_arguments(const char *text)
{
    size_t count = 1;
    for (; *text != '\0'; text++)
        count += *text == '|';
    return count;
}

static void any_line_keeps_its_arguments(void)
{
    static const char *const PIECES[] = {"|",  "|",   " ",     "=",      ":",     "://",  "@",    "'",
                                         "\"", "\\",  "\n",    "?",      "&",     "-c",   "-u",   "-p",
                                         "--", "key", "token", "Bearer", "mysql", "ghp_", "\xff", "authorization",
                                         "/",  "1",   "x",     "sk-",    "login", ";",    "-",    "PRIVATE KEY-----"};
    for (int trial = trials(20000); trial > 0; trial--) {
        char line[512] = "", *end = line;
        for (uint64_t left = random_between(0, 14); left > 0; left--)
            end = stpcpy(end, PIECES[random_between(0, COUNT_OF(PIECES) - 1)]);
        char *text = masked(line, strlen(line), trial % 2);
        CU_ASSERT_EQUAL(count_arguments(text), count_arguments(line));
        free(text);
    }
}

int main(int argc, char **argv)
{
    static const struct test TESTS[] = {TEST(secrets_are_masked), TEST(ordinary_arguments_stay),
                                        TEST(a_secret_that_is_cut_off_is_masked), TEST(any_line_keeps_its_arguments)};
    return run_tests(TESTS, COUNT_OF(TESTS), argc, argv);
}
