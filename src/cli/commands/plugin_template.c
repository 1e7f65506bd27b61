/* rondo plugin-template: the source of a plugin to start from. */
#include "base/embed_file.h"
#include "cli/cli.h"

EMBED_TEXT(PLUGIN_TEMPLATE, "examples/plugins/count.c");

static enum status run_plugin_template(struct request *request)
{
    (void)request;
    fputs(PLUGIN_TEMPLATE, stdout);
    return STATUS_DONE;
}

const struct command PLUGIN_TEMPLATE_COMMAND = {
    .name = "plugin-template",
    .summary = "Print the C source of a plugin to start from",
    .help = "Usage: rondo plugin-template\n"
            "Prints the C source of a plugin that counts the calls of each function.\n\n"
            "Example:\n"
            "  rondo plugin-template >count.c\n"
            "  cc -shared -fPIC $(pkg-config --cflags rondo) count.c -o count.so\n"
            "  rondo analyze --plugin ./count.so job.rondo\n",
    .run = run_plugin_template,
};
