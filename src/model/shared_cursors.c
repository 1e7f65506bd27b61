#include "model/shared_cursors.h"

#include "format/reader/cursor.h"

rondo_cursor *shared_cursor_open(rondo_cursor *first, bool keeps_series)
{
    first->view.shares_series = keeps_series;
    return cursor_open_beside(first);
}
