/* Prints counters as one JSON object, a record at a time, so that the records need not all be in memory. */
#include "analyze/counters/counters.h"
#include "model/events/rank_labels.h"

#include <inttypes.h>

/* An id is printed as a string, because most languages cannot read a JSON number of 64 bits. */
static json_t *json_id(uint64_t id)
{
    return json_sprintf("%" PRIu64, id);
}

static json_t *json_values(const rondo_info *info, const struct record *record, bool has_ids)
{
    json_t *object = json_object();
    for (size_t i = 0; i < record->module->column_count; i++) {
        const struct column *column = &record->module->columns[i];
        if (is_id(column) && !has_ids)
            continue;
        json_t *value = is_unknown(info, column) ? json_null()
                        : column->is_time        ? json_real(record_seconds(record, i))
                        : is_id(column)          ? json_id((uint64_t)record->values[i])
                                                 : json_integer(record->values[i]);
        if (json_object_set_new(object, column->name, value) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

struct output {
    FILE *out;
    struct analysis *analysis;
    const char *separator;
};

static void print_item(struct output *output, const char *key, json_t *value)
{
    if (value == NULL)
        analysis_fail(output->analysis, "out of memory");
    fputs(output->separator, output->out);
    if (key != NULL)
        fprintf(output->out, "\"%s\": ", key);
    json_write(output->out, value, JSON_REAL_PRECISION(9));
    json_decref(value);
    output->separator = ",\n";
}

static void print_record(const struct record *record, void *data)
{
    struct output *output = data;
    const rondo_info *info = output->analysis->info;
    const char *program = program_of_rank(output->analysis->trace, record->rank);
    rondo_mount mount = counters_mount(info, record->name);
    print_item(output, NULL,
               json_pack("{ss sI so* so so so so so}", "module", record->module->name, "rank", (json_int_t)record->rank,
                         "program", program == NULL ? NULL : json_text(program), "id", json_id(record_id(record->name)),
                         "name", json_text(record->name), "mount", json_text(mount.path), "fs_type",
                         json_text(mount.type), "counters", json_values(info, record, true)));
}

static json_t *json_performance(struct performance performance)
{
    return json_pack("{sI sI sf sf sf sf sf}", "bytes", (json_int_t)performance.bytes, "slowest_rank",
                     (json_int_t)performance.slowest_rank, "slowest_rank_seconds", performance.slowest_seconds,
                     "slowest_rank_meta_seconds", performance.slowest_meta_seconds, "shared_seconds",
                     performance.shared_seconds, "seconds", performance.seconds, "mib_per_second",
                     performance.mib_per_second);
}

static void print_part(struct output *output, struct counters *counters, enum counter_part part)
{
    const rondo_info *info = output->analysis->info;
    output->separator = "\n";
    for (enum module_id id = 0; id < MODULES; id++) {
        const struct module *module = &counters->modules[id];
        if (counters->stores[id].count == 0)
            continue;
        if (part == PART_RECORDS) {
            counters_visit(counters, id, print_record, output);
        } else if (part == PART_TOTALS) {
            struct record total = counters_total(counters, id);
            print_item(output, module->name, json_values(info, &total, false));
        } else if (has_performance(module) && info->timed) {
            print_item(output, module->name, json_performance(counters_performance(counters, id)));
        }
    }
}

void counters_print_json(FILE *out, struct counters *counters, unsigned parts)
{
    static const struct {
        enum counter_part part;
        const char *start, *end;
    } PARTS[] = {{PART_RECORDS, "\"records\": [", "]"},
                 {PART_TOTALS, "\"totals\": {", "}"},
                 {PART_PERFORMANCE, "\"performance\": {", "}"}};
    const rondo_info *info = counters->analysis->info;
    fprintf(out, "{\"ranks\": %" PRId64 ", \"estimated\": %s", info->ranks, info->has_exact_times ? "false" : "true");
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        if (!(parts & PARTS[i].part))
            continue;
        fprintf(out, ",\n%s", PARTS[i].start);
        print_part(&(struct output){out, counters->analysis, ""}, counters, PARTS[i].part);
        fputs(PARTS[i].end, out);
    }
    fputs("}\n", out);
}
