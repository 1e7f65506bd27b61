#include "convert/export/output_queue.h"

#include "base/command/usable_cpus.h"

#include <errno.h>
#include <unistd.h>

static struct row_batch *batch_at(struct output_queue *queue, uint64_t number)
{
    return &queue->batches[number % queue->batch_count];
}

static void format_batch(struct row_batch *batch)
{
    char *at = (char *)batch->text.data;
    for (const union row *row = batch->rows, *end = row + batch->count; row < end; row++)
        at = row->format(at, row);
    batch->text.size = (size_t)(at - (char *)batch->text.data);
}

/* Returns 0 or an errno. */
static int write_all(int fd, struct slice text)
{
    for (size_t done = 0; done < text.size;) {
        ssize_t size = write(fd, text.data + done, text.size - done);
        if (size > 0)
            done += (size_t)size;
        else if (size == 0 || errno != EINTR)
            return size == 0 ? ENOSPC : errno;
    }
    return 0;
}

/* Writes or formats one batch, or else waits for a change. The caller holds the lock. Writing comes first, because only
 * one thread at a time can do it. */
static void work_or_wait(struct output_queue *queue)
{
    struct row_batch *oldest = batch_at(queue, queue->written);
    if (oldest->is_formatted && !queue->is_writing) {
        queue->is_writing = true;
        pthread_mutex_unlock(&queue->lock);
        int error = write_all(queue->fd, buffer_slice(&oldest->text));
        pthread_mutex_lock(&queue->lock);
        queue->is_writing = oldest->is_formatted = false;
        queue->error = error;
        queue->written++;
    } else if (queue->claimed < queue->submitted) {
        struct row_batch *batch = batch_at(queue, queue->claimed++);
        pthread_mutex_unlock(&queue->lock);
        format_batch(batch);
        pthread_mutex_lock(&queue->lock);
        batch->is_formatted = true;
    } else {
        pthread_cond_wait(&queue->changed, &queue->lock);
        return;
    }
    pthread_cond_broadcast(&queue->changed);
}

static void *work_until_closed(void *data)
{
    struct output_queue *queue = data;
    pthread_mutex_lock(&queue->lock);
    while (queue->error == 0 && !(queue->is_closing && queue->written == queue->submitted))
        work_or_wait(queue);
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

struct row_batch *output_queue_open(struct output_queue *queue, struct arena *arena, int fd)
{
    size_t threads = smaller(usable_cpus(), MOST_OUTPUT_THREADS);
    *queue = (struct output_queue){fd, .batch_count = threads == 1 ? 1 : threads * BATCHES_PER_THREAD,
                                   .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < queue->batch_count; i++)
        queue->batches[i] =
            (struct row_batch){ARENA_NEW(arena, union row, ROWS_IN_BATCH), .kept.arena = arena, .text.arena = arena};
    /* If the system refuses a thread, the others do its work. */
    while (queue->helper_count + 1 < threads &&
           pthread_create(&queue->helpers[queue->helper_count], NULL, work_until_closed, queue) == 0)
        queue->helper_count++;
    return queue->batches;
}

struct row_batch *output_queue_submit(struct output_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->submitted++;
    pthread_cond_broadcast(&queue->changed);
    while (queue->error == 0 && queue->submitted - queue->written == queue->batch_count)
        work_or_wait(queue);
    struct row_batch *batch = queue->error == 0 ? batch_at(queue, queue->submitted) : NULL;
    pthread_mutex_unlock(&queue->lock);
    if (batch != NULL)
        batch->count = batch->kept.size = batch->text.size = 0;
    return batch;
}

int output_queue_close(struct output_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closing = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    work_until_closed(queue);
    for (size_t i = 0; i < queue->helper_count; i++)
        pthread_join(queue->helpers[i], NULL);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    return queue->error;
}
