/* Prints the call tree as text, as folded stacks and as JSON. */
#include "analyze/times/breakdown.h"
#include "analyze/times/profile_tree.h"
#include "base/command/json_values.h"
#include "base/command/plain_text.h"
#include "base/command/units.h"

#include <math.h>

enum { DEEPEST_INDENT = 24 };

static struct amount_text time_or_dash(double seconds, double run)
{
    return seconds > run * 1e-5 ? format_seconds(seconds) : (struct amount_text){"-"};
}

static void print_line(FILE *out, const struct profile_tree *tree, const struct profile_node *node, int depth)
{
    double run = tree->profile->whole;
    fprintf(out, "%5s %8s %8s %8s", format_percent(ratio_of(node->seconds, run)).text,
            format_seconds(node->seconds).text, time_or_dash(node->least, run).text,
            time_or_dash(node->most, run).text);
    for (enum spent kind = 0; kind <= SPENT_IO; kind++)
        fprintf(out, " %8s", time_or_dash(node->spent[kind], run).text);
    fprintf(out, "  %*s", (int)smaller((size_t)depth, DEEPEST_INDENT), "");
    print_plain(out, node->name);
    if (node->kind == NODE_CALL && node->parent->kind != NODE_CALL && node->source.file != NULL) {
        fputs(" (", out);
        print_plain(out, basename(node->source.file));
        fprintf(out, ":%d)", node->source.line);
    }
    if (node->kind == NODE_CALL && node->calls > 1)
        fprintf(out, " x %s", format_count(node->calls).text);
    fputc('\n', out);
}

static void print_node(FILE *out, const struct profile_tree *tree, const struct profile_node *node, int depth,
                       double least)
{
    print_line(out, tree, node, depth);
    double count = 0, seconds = 0;
    for (const struct profile_node *child = node->children; child != NULL; child = child->next) {
        if (child->most >= least)
            print_node(out, tree, child, depth + 1, least);
        count += child->most < least;
        seconds += child->most < least ? child->seconds : 0;
    }
    if (count > 0 && seconds >= least)
        fprintf(out, "%5s %8s %53s  %*s%s smaller ones\n", format_percent(ratio_of(seconds, tree->profile->whole)).text,
                format_seconds(seconds).text, "", (int)smaller((size_t)depth + 1, DEEPEST_INDENT), "",
                format_count(count).text);
}

void profile_tree_print(FILE *out, const struct profile_tree *tree, double least_share)
{
    fprintf(out, "%5s %8s %8s %8s %8s %8s %8s %8s  %s\n", "share",
            tree->profile->analysis->info->has_exact_times ? "mean" : "~mean", "min", "max", "compute", "MPI",
            "waiting", "I/O", "function, call or stretch of computation");
    print_node(out, tree, tree->root, 0, least_share * tree->profile->whole);
    if (tree->aside->children != NULL && tree->aside->seconds >= least_share * tree->profile->whole) {
        fputc('\n', out);
        print_node(out, tree, tree->aside, 0, least_share * tree->profile->whole);
    }
}

void profile_node_own(const struct profile_node *node, double spent[SPENT_KINDS])
{
    memcpy(spent, node->spent, sizeof node->spent);
    for (const struct profile_node *child = node->children; child != NULL; child = child->next)
        for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
            spent[kind] = fmax(0, spent[kind] - child->spent[kind]);
}

/* A semicolon in a name would start a new frame. */
static void print_stack(FILE *out, struct arena *arena, const struct profile_node *node)
{
    if (node->parent != NULL) {
        print_stack(out, arena, node->parent);
        fputc(';', out);
    }
    for (const char *at = plain_text(arena, node->name); *at != '\0'; at++)
        fputc(*at == ';' ? ',' : *at, out);
}

static void print_folded(FILE *out, struct arena *arena, const struct profile_node *node)
{
    double spent[SPENT_KINDS], rest = 0;
    profile_node_own(node, spent);
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        rest += kind == SPENT_WAITING ? 0 : spent[kind];
    for (int is_waiting = 0; is_waiting < 2; is_waiting++) {
        double microseconds = round(1e6 * (is_waiting ? spent[SPENT_WAITING] : rest));
        if (microseconds > 0) {
            print_stack(out, arena, node);
            fprintf(out, "%s %.0f\n", is_waiting ? ";waiting" : "", microseconds);
        }
    }
    for (const struct profile_node *child = node->children; child != NULL; child = child->next)
        print_folded(out, arena, child);
}

void profile_tree_print_folded(FILE *out, const struct profile_tree *tree)
{
    print_folded(out, &tree->profile->analysis->arena, tree->root);
    print_folded(out, &tree->profile->analysis->arena, tree->aside);
}

static json_t *source_or_null(const rondo_source *source)
{
    return source->text == NULL ? json_null() : json_source(source);
}

static json_t *node_json(const struct profile_node *node)
{
    static const char *const KINDS[] = {"function", "call", "computation"};
    json_t *object =
        json_pack("{s:o, s:s, s:o, s:o, s:f, s:f, s:f, s:I}", "name", json_text(node->name), "kind", KINDS[node->kind],
                  "site", text_or_null(node->source.text), "source", source_or_null(&node->source), "seconds",
                  node->seconds, "min", node->least, "max", node->most, "max_rank", (json_int_t)node->slowest_rank);
    if (node->kind == NODE_COMPUTATION)
        json_object_set_new(object, "until", source_or_null(&node->until));
    if (node->kind == NODE_CALL)
        json_object_set_new(object, "calls", json_real(node->calls));
    for (enum spent kind = 0; kind < SPENT_UNRECORDED; kind++)
        json_object_set_new(object, SPENT_KEYS[kind], json_real(node->spent[kind]));
    json_t *children = json_array();
    for (const struct profile_node *child = node->children; child != NULL; child = child->next)
        json_array_append_new(children, node_json(child));
    json_object_set_new(object, "children", children);
    return object;
}

json_t *profile_tree_json(const struct profile_tree *tree)
{
    json_t *object = breakdown_json(tree->profile);
    json_object_update_new(object, json_pack("{s:o, s:o}", "tree", node_json(tree->root), "other_threads",
                                             tree->aside->children == NULL ? json_null() : node_json(tree->aside)));
    return object;
}
