#include "convert/strace/process_rows.h"

#include "format/process_table.h"
#include "format/secret_masking.h"

static uint64_t tick_of(int64_t nanoseconds)
{
    return nanoseconds < 0 ? 0 : (uint64_t)nanoseconds / PROCESS_TICK_NANOSECONDS;
}

static struct slice text_of_process(struct arena *arena, const struct logged_process *process, char *room)
{
    char *command = arena_string(arena, process->command, strlen(process->command));
    secrets_mask(command, strlen(command), false);
    return process_text(room, arena_string(arena, command, strcspn(command, " ")), command);
}

struct slice process_rows_make(const struct logged_job *logged)
{
    struct buffer rows = {.arena = logged->arena};
    for (const struct logged_process *process = logged->first; process != NULL; process = process->next) {
        char room[LONGEST_PROGRAM + 1 + LONGEST_COMMAND];
        const struct logged_thread *creator = process->first->creator;
        uint64_t start = tick_of(process->first->birth);
        struct process_row row = {{[ROW_RANK] = process->rank,
                                   [ROW_NUMBER] = process->number,
                                   [ROW_PARENT] = creator == NULL ? 0 : 1 + creator->process->number,
                                   [ROW_KIND] = process->command == NULL ? PROCESS_FORKED : PROCESS_PROGRAM,
                                   [ROW_START] = start,
                                   [ROW_LENGTH] = larger(tick_of(process->end), start) - start,
                                   [ROW_ENDING] = process->ending},
                                  process->command == NULL ? slice_of_string("")
                                                           : text_of_process(logged->arena, process, room)};
        process_row_write(&rows, &row);
    }
    return buffer_slice(&rows);
}
