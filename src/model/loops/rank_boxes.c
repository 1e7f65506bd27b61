/* Finds the boxes of rank_boxes.h from the series that run over the streams, without selecting any stream. */
#include "base/sort.h"
#include "compress/name_patterns.h"
#include "compress/stream_field.h"
#include "model/loops/loop_tree.h"

enum { MOST_UNSAMPLED = 1024, LEAST_SAVING = 4, SAMPLES = 3 /* of a segment */ };
enum { MOST_ORDINALS = 8, FEW_RANKS = 16 };
/* What may not lie within one segment: a coordinate and the one before it, or it and the two before it. */
enum { MARK_STEP = 1, MARK_BEND = 2 };
enum field_use { FIELD_UNUSED, FIELD_LINEAR, FIELD_EQUAL };

struct survey {
    struct loops *loops;
    const rondo_grid *layout;
    uint8_t *marks[RONDO_AXES];
    int64_t *values, *stream_values; /* by rank and by stream; the same array if each rank has one stream */
    uint32_t *ranks;                 /* by stream */
    uint8_t *ordinals;               /* by stream: how many earlier ones its rank has */
    size_t ordinal_count;            /* a rank with more streams than this is like no other */
};

/* Marks where the values change, or else where they bend. */
static void mark_axis(const struct survey *survey, int axis, bool must_be_equal)
{
    int64_t size = survey->layout->sizes[axis], stride = grid_stride(survey->layout, axis);
    const uint64_t *line = (const uint64_t *)survey->values, *end = line + survey->loops->trace->info.ranks;
    for (; size > 1 && line < end; line += size * stride) {
        for (int64_t at = must_be_equal ? 1 : 2; at < size; at++) {
            const uint64_t *here = line + at * stride;
            uint64_t differs = 0;
            for (int64_t i = 0; i < stride; i++)
                differs |=
                    must_be_equal ? here[i] - here[i - stride] : here[i] - 2 * here[i - stride] + here[i - 2 * stride];
            survey->marks[axis][at] |= differs == 0 ? 0 : must_be_equal ? MARK_STEP : MARK_BEND;
        }
    }
}

static void mark_axes(const struct survey *survey, bool must_be_equal)
{
    for (int axis = 0; axis < RONDO_AXES; axis++)
        mark_axis(survey, axis, must_be_equal);
}

/* Compares the first streams of the ranks, then their second streams, and so on. */
static void mark_streams(const struct survey *survey, bool must_be_equal)
{
    const rondo_trace *trace = survey->loops->trace;
    for (size_t ordinal = 0; ordinal < survey->ordinal_count; ordinal++) {
        if (survey->values != survey->stream_values) {
            memset(survey->values, 0, (size_t)trace->info.ranks * sizeof *survey->values);
            for (uint64_t stream = 0; stream < trace->calls.streams; stream++)
                if (survey->ordinals[stream] == ordinal)
                    survey->values[survey->ranks[stream]] = survey->stream_values[stream];
        }
        mark_axes(survey, must_be_equal);
    }
}

/* Reads each stream's next number from the reader of its variant, or takes zero if that has none. */
static void read_numbers(const struct survey *survey, const struct field *field, struct series_reader *readers)
{
    struct arena *scratch = &survey->loops->scratch;
    struct series_reader choice = series_reader_of(scratch, field->choice);
    for (int64_t *value = survey->stream_values, *end = value + survey->loops->trace->calls.streams; value < end;) {
        const int64_t *run_end = value + series_next_equal(&choice, (uint64_t)(end - value));
        if ((uint64_t)choice.value > field->variant_count)
            arena_fail_damaged(scratch);
        struct series_reader *reader = &readers[choice.value];
        while (value < run_end)
            *value++ = reader->ops == NULL ? 0 : series_next(reader);
    }
}

static void survey_number(const struct survey *survey, const struct field *field, size_t index, enum field_use use)
{
    struct arena *scratch = &survey->loops->scratch;
    for (int must_be_equal = 0; must_be_equal <= 1; must_be_equal++) {
        struct series_reader *readers = ARENA_NEW(scratch, struct series_reader, field->variant_count + 1);
        bool varies = false;
        for (size_t v = 0; v < field->variant_count; v++) {
            const struct variant *variant = &field->variants[v];
            if (index >= variant->number_count ||
                must_be_equal != (use == FIELD_EQUAL || variant_number_is_length(scratch, variant, index)))
                continue;
            struct series numbers = series_parse(scratch, variant->numbers[index]);
            if (!series_is_constant(&numbers)) {
                series_read(scratch, &numbers, &readers[v + 1]);
                varies = true;
            }
        }
        if (varies) {
            read_numbers(survey, field, readers);
            mark_streams(survey, must_be_equal);
        }
        arena_reset(scratch);
    }
}

static void survey_field(const struct survey *survey, const struct field *field, enum field_use use)
{
    if (use == FIELD_UNUSED || field->variant_count == 0)
        return;
    struct series choice = series_parse(&survey->loops->scratch, field->choice);
    if (!series_is_constant(&choice)) {
        struct series_reader reader;
        series_read(&survey->loops->scratch, &choice, &reader);
        for (uint64_t stream = 0; stream < survey->loops->trace->calls.streams; stream++)
            survey->stream_values[stream] = series_next(&reader);
        mark_streams(survey, true);
    }
    size_t most_numbers = 0;
    for (size_t v = 0; v < field->variant_count; v++)
        most_numbers = larger(most_numbers, field->variants[v].number_count);
    for (size_t index = 0; index < most_numbers; index++)
        survey_number(survey, field, index, use);
}

/* A column that says where to read another, or that decides the shape of the tree, must be equal within a box. */
static enum field_use use_of_column(const struct loops *loops, size_t token, size_t index, size_t column)
{
    const struct function *function = token_function(loops->trace, token);
    const struct param_layout *param = &function->layout.params[index];
    enum coding coding = param->kind->coding;
    if (!param_has_cells(function, index) || param->is_edited)
        return FIELD_UNUSED;
    bool is_position = param_takes_name(param) ? column + 1 == param->kind->columns
                                               : column == 0 && (param->is_array || coding == CODING_OFFSET);
    return is_position || coding == CODING_TEXT || loops_halo_params(loops, token) >> index & 1 ? FIELD_EQUAL
                                                                                                : FIELD_LINEAR;
}

static void survey_token(const struct survey *survey, size_t token)
{
    const struct layout *layout = &token_function(survey->loops->trace, token)->layout;
    const struct field *fields = survey->loops->trace->calls.entities[token].fields;
    for (size_t i = 0; i < layout->param_count; i++)
        for (size_t column = 0; column < param_column_count(&layout->params[i]); column++)
            survey_field(survey, &fields[layout->params[i].column + column],
                         use_of_column(survey->loops, token, i, column));
}

static void survey_name(const struct survey *survey, const struct entity *name)
{
    const struct field *field = name->fields;
    for (size_t at = 0; at + 1 < name->bytes.size; at++) {
        if (name->bytes.data[at] != NAME_MARK)
            continue;
        if (name->bytes.data[++at] == NAME_NUMBER)
            survey_field(survey, field++, FIELD_LINEAR);
        survey_field(survey, field++, FIELD_EQUAL);
    }
}

static void survey_entities(const struct survey *survey)
{
    const rondo_trace *trace = survey->loops->trace;
    /* The names of hosts differ from node to node, and no call has them. */
    bool *is_used = ARENA_NEW(&survey->loops->part, bool, trace->calls.entity_count);
    for (size_t i = trace->calls.entity_count; i-- > 0;) {
        const struct entity *entity = &trace->calls.entities[i];
        if (entity->type == ENTITY_TOKEN) {
            survey_token(survey, i);
            for (size_t r = TOKEN_NAMES; r < entity->ref_count; r++)
                is_used[entity->refs[r]] = true;
        } else if (entity->type == ENTITY_NAME && is_used[i]) {
            survey_name(survey, entity);
        } else if (entity->type == ENTITY_BODY || entity->type == ENTITY_ROOT) {
            for (size_t f = 0; f < entity->field_count; f++)
                survey_field(survey, &entity->fields[f], FIELD_EQUAL);
        }
    }
    survey_field(survey, &trace->streams->fields[STREAM_ROOT], FIELD_EQUAL);
    survey_field(survey, &trace->streams->fields[STREAM_THREAD], FIELD_EQUAL);
}

static void read_ranks(const struct survey *survey)
{
    const rondo_trace *trace = survey->loops->trace;
    struct arena *scratch = &survey->loops->scratch;
    const struct field *field = &trace->streams->fields[STREAM_RANK];
    struct series_reader *readers = ARENA_NEW(scratch, struct series_reader, field->variant_count + 1);
    for (size_t v = 0; v < field->variant_count; v++)
        readers[v + 1] = series_reader_of(scratch, field->variants[v].numbers[0]);
    if (field->variant_count == 0)
        arena_fail_damaged(scratch);
    read_numbers(survey, field, readers);
    for (uint64_t stream = 0; stream < trace->calls.streams; stream++) {
        if (survey->stream_values[stream] < 0 || survey->stream_values[stream] >= trace->info.ranks)
            arena_fail_damaged(scratch);
        survey->ranks[stream] = (uint32_t)survey->stream_values[stream];
    }
}

/* Like ranks have equally many streams, and equally many of those in tails. */
static void survey_streams(struct survey *survey)
{
    const rondo_trace *trace = survey->loops->trace;
    uint64_t ranks_with[MOST_ORDINALS + 1] = {0};
    int64_t *counts = survey->values;
    read_ranks(survey);
    memset(counts, 0, (size_t)trace->info.ranks * sizeof *counts);
    for (uint64_t stream = 0; stream < trace->calls.streams; stream++) {
        uint32_t rank = survey->ranks[stream];
        if (survey->values == survey->stream_values && rank != stream)
            arena_fail_damaged(&survey->loops->scratch);
        survey->ordinals[stream] = (uint8_t)smaller((uint32_t)counts[rank], MOST_ORDINALS);
        ranks_with[survey->ordinals[stream]]++;
        counts[rank] += stream < trace->first_tail ? 1 : 1 + ((int64_t)1 << 32);
    }
    while (survey->ordinal_count < MOST_ORDINALS && ranks_with[survey->ordinal_count] > FEW_RANKS)
        survey->ordinal_count++;
    for (int64_t rank = 0; rank < trace->info.ranks; rank++)
        counts[rank] = (uint32_t)counts[rank] > survey->ordinal_count ? -1 - rank : counts[rank];
    mark_axes(survey, true);
}

static void survey_filter(const struct survey *survey)
{
    const rondo_loop_filter *filter = &survey->loops->filter;
    if (filter->rank == NULL)
        return;
    for (int64_t rank = 0; rank < survey->loops->trace->info.ranks; rank++)
        survey->values[rank] = filter->rank(rank, filter->context);
    mark_axes(survey, true);
}

/* Cuts an axis into segments. Returns its sampled coordinates, and sets their count. */
static uint32_t *cut_axis(const struct survey *survey, struct rank_boxes *boxes, int axis, size_t *count)
{
    uint32_t size = (uint32_t)boxes->layout.sizes[axis];
    uint32_t *starts = ARENA_NEW(&survey->loops->part, uint32_t, size + 1);
    uint32_t *sampled = ARENA_NEW(&survey->loops->part, uint32_t, size);
    size_t segments = *count = 0;
    for (uint32_t at = 1; at <= size; at++) {
        uint32_t start = starts[segments], marks = at == size ? MARK_STEP : survey->marks[axis][at];
        if (!(marks & MARK_STEP) && !(marks & MARK_BEND && at - start > 1))
            continue;
        /* All ranks of a short segment are sampled anyway, so each may as well have a formula of its own. */
        for (uint32_t end = at - start > SAMPLES ? at : start + 1; end <= at; end++)
            starts[++segments] = end;
        for (uint32_t i = 0; i < SAMPLES && start + i < at; i++)
            sampled[(*count)++] = i + 1 < SAMPLES ? start + i : at - 1;
    }
    boxes->starts[axis] = starts;
    boxes->segment_counts[axis] = segments;
    return sampled;
}

static void choose_samples(const struct survey *survey, struct rank_boxes *boxes)
{
    struct arena *arena = &survey->loops->arena;
    size_t counts[RONDO_AXES];
    const uint32_t *sampled[RONDO_AXES];
    for (int axis = 0; axis < RONDO_AXES; axis++)
        sampled[axis] = cut_axis(survey, boxes, axis, &counts[axis]);
    boxes->sample_count = counts[0] * counts[1] * counts[2];
    boxes->is_sampled = boxes->sample_count * LEAST_SAVING <= (uint64_t)survey->loops->trace->info.ranks;
    if (!boxes->is_sampled)
        return;
    boxes->samples = ARENA_NEW(arena, int64_t, boxes->sample_count);
    for (int axis = 0; axis < RONDO_AXES; axis++) {
        boxes->starts[axis] =
            arena_copy(arena, boxes->starts[axis], (boxes->segment_counts[axis] + 1) * sizeof(uint32_t));
        size_t inner = axis == 0 ? counts[1] * counts[2] : axis == 1 ? counts[2] : 1;
        for (size_t i = 0; i < boxes->sample_count; i++)
            boxes->samples[i] += sampled[axis][i / inner % counts[axis]] * grid_stride(&boxes->layout, axis);
    }
}

static void list_sampled_streams(const struct survey *survey, struct rank_boxes *boxes)
{
    struct loops *loops = survey->loops;
    struct vector streams = {0};
    memset(survey->values, 0, (size_t)loops->trace->info.ranks * sizeof *survey->values);
    for (size_t i = 0; i < boxes->sample_count; i++)
        survey->values[boxes->samples[i]] = true;
    for (uint64_t stream = 0; stream < loops->trace->calls.streams; stream++)
        if (survey->values[survey->ranks[stream]])
            *VECTOR_PUSH(&loops->arena, &streams, uint64_t) = stream;
    boxes->streams = VECTOR_ITEMS(&loops->arena, &streams, uint64_t);
    boxes->stream_count = streams.count;
}

void loops_find_boxes(struct loops *loops)
{
    const rondo_trace *trace = loops->trace;
    struct rank_boxes *boxes = &loops->boxes;
    *boxes = (struct rank_boxes){.layout = loops->grid};
    if (loops->grid.dimensions == 0)
        boxes->layout = (rondo_grid){1, {trace->info.ranks, 1, 1}, {false}};
    size_t ranks = (size_t)trace->info.ranks, streams = trace->calls.streams;
    /* A filter on files may tell any two ranks apart. */
    if (ranks <= MOST_UNSAMPLED || streams > MOST_ORDINALS * ranks || loops->filter.file != NULL)
        return;
    struct survey survey = {.loops = loops,
                            .layout = &boxes->layout,
                            .values = ARENA_NEW(&loops->part, int64_t, ranks),
                            .ranks = ARENA_NEW(&loops->part, uint32_t, streams),
                            .ordinals = ARENA_NEW(&loops->part, uint8_t, streams)};
    survey.stream_values = streams == ranks ? survey.values : ARENA_NEW(&loops->part, int64_t, streams);
    for (int axis = 0; axis < RONDO_AXES; axis++)
        survey.marks[axis] = ARENA_NEW(&loops->part, uint8_t, (size_t)boxes->layout.sizes[axis]);
    survey_streams(&survey);
    survey_entities(&survey);
    survey_filter(&survey);
    choose_samples(&survey, boxes);
    if (boxes->is_sampled)
        list_sampled_streams(&survey, boxes);
    arena_reset(&loops->part);
}

struct segment {
    int64_t first, last, at;
};

static struct segment segment_of(const struct rank_boxes *boxes, int64_t rank, int axis)
{
    const uint32_t *starts = boxes->starts[axis];
    int64_t at = grid_coordinate(&boxes->layout, rank, axis);
    size_t next = FIRST_INDEX_WHERE(i, 1, boxes->segment_counts[axis], starts[i] > at);
    return (struct segment){starts[next - 1], starts[next] - 1, at};
}

struct box rank_box_of(const struct rank_boxes *boxes, int64_t rank)
{
    struct box box = {rank, rank};
    for (int axis = 0; boxes->is_sampled && axis < RONDO_AXES; axis++) {
        struct segment segment = segment_of(boxes, rank, axis);
        box.lowest += (segment.first - segment.at) * grid_stride(&boxes->layout, axis);
        box.highest += (segment.last - segment.at) * grid_stride(&boxes->layout, axis);
    }
    return box;
}

int64_t rank_boxes_sample(const struct rank_boxes *boxes, int64_t rank)
{
    int64_t sample = rank;
    for (int axis = 0; boxes->is_sampled && axis < RONDO_AXES; axis++) {
        struct segment segment = segment_of(boxes, rank, axis);
        if (segment.at > segment.first && segment.at < segment.last)
            sample += (segment.first + 1 - segment.at) * grid_stride(&boxes->layout, axis);
    }
    return sample;
}

int64_t rank_boxes_next(const struct rank_boxes *boxes, const int64_t *samples, size_t count, int64_t rank)
{
    if (!boxes->is_sampled) {
        size_t next = FIRST_INDEX_WHERE(i, 0, count, samples[i] > rank);
        return next < count ? samples[next] : -1;
    }
    int fastest = boxes->layout.dimensions - 1;
    for (rank++; count > 0 && rank <= samples[count - 1]; rank++) {
        int64_t sample = rank_boxes_sample(boxes, rank);
        size_t found = FIRST_INDEX_WHERE(i, 0, count, samples[i] >= sample);
        if (found < count && samples[found] == sample)
            return rank;
        struct segment segment = segment_of(boxes, rank, fastest);
        rank += segment.last - segment.at;
    }
    return -1;
}

uint64_t rank_boxes_total(const struct rank_boxes *boxes, const int64_t *samples, size_t count)
{
    uint64_t total = boxes->is_sampled ? 0 : count;
    for (size_t i = 0; boxes->is_sampled && i < count; i++) {
        uint64_t ranks = 1;
        for (int axis = 0; axis < RONDO_AXES; axis++) {
            struct segment segment = segment_of(boxes, samples[i], axis);
            if (segment.at > segment.first && segment.at < segment.last)
                ranks *= (uint64_t)(segment.last - segment.first - 1);
        }
        total += ranks;
    }
    return total;
}
