/* Attributes and error handlers, on each kind of object. */
#include "calls.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define USE_ATTRIBUTE(create, set, get, delete, free, object, copy, discard) \
    do {                                                                     \
        int keyval, found;                                                   \
        void *value;                                                         \
        CALL(create, copy, discard, &keyval, NULL);                          \
        CALL(set, object, keyval, sent);                                     \
        CALL(get, object, keyval, &value, &found);                           \
        CHECK(found &&value == sent);                                        \
        CALL(delete, object, keyval);                                        \
        CALL(free, &keyval);                                                 \
    } while (0)

static int handled;

static void handle(MPI_Comm *object, int *code, ...) /* NOLINT(readability-non-const-parameter): MPI's type */
{
    (void)object, (void)code;
    handled++;
}

static void call_errors(MPI_Win win)
{
    MPI_Errhandler handler, old;
    char text[MPI_MAX_ERROR_STRING];
    int class, code, length;
    CALL(MPI_Add_error_class, &class);
    CALL(MPI_Add_error_code, class, &code);
    CALL(MPI_Add_error_string, code, "the kettle is empty");
    CALL(MPI_Error_class, code, &class);
    CALL(MPI_Error_string, code, text, &length);

    REMOVED(MPI_Errhandler_get, MPI_Comm_get_errhandler, MPI_COMM_SELF, &old);
    REMOVED(MPI_Errhandler_create, MPI_Comm_create_errhandler, handle, &handler);
    REMOVED(MPI_Errhandler_set, MPI_Comm_set_errhandler, MPI_COMM_SELF, handler);
    CALL(MPI_Comm_call_errhandler, MPI_COMM_SELF, code);
    REMOVED(MPI_Errhandler_set, MPI_Comm_set_errhandler, MPI_COMM_SELF, old);
    CALL(MPI_Errhandler_free, &handler);

    CALL(MPI_Win_create_errhandler, (MPI_Win_errhandler_function *)(void *)handle, &handler);
    CALL(MPI_Win_set_errhandler, win, handler);
    CALL(MPI_Win_get_errhandler, win, &old);
    CALL(MPI_Win_call_errhandler, win, MPI_ERR_OTHER);
    CALL(MPI_Errhandler_free, &old);
    CALL(MPI_Errhandler_free, &handler);
    CHECK(handled == 2);
}

void call_attributes(void)
{
    MPI_Win win;
    CALL(MPI_Win_create, NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    USE_ATTRIBUTE(MPI_Comm_create_keyval, MPI_Comm_set_attr, MPI_Comm_get_attr, MPI_Comm_delete_attr,
                  MPI_Comm_free_keyval, MPI_COMM_WORLD, MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN);
    USE_ATTRIBUTE(MPI_Keyval_create, MPI_Attr_put, MPI_Attr_get, MPI_Attr_delete, MPI_Keyval_free, MPI_COMM_WORLD,
                  MPI_DUP_FN, MPI_NULL_DELETE_FN);
    USE_ATTRIBUTE(MPI_Type_create_keyval, MPI_Type_set_attr, MPI_Type_get_attr, MPI_Type_delete_attr,
                  MPI_Type_free_keyval, MPI_INT, MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN);
    USE_ATTRIBUTE(MPI_Win_create_keyval, MPI_Win_set_attr, MPI_Win_get_attr, MPI_Win_delete_attr, MPI_Win_free_keyval,
                  win, MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN);
    call_errors(win);
    CALL(MPI_Win_free, &win);
}
