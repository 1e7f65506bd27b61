/* MPI-IO. Each kind of file pointer has a file of its own, so that every write shows in some file's size. */
#include "calls.h"

#define OUT sent, 5, MPI_INT
#define IN received, 5, MPI_INT

static MPI_File file;
static MPI_Status status;
static MPI_Request request;

static void open_file(const char *path)
{
    MPI_Info hints;
    CALL(MPI_Info_create, &hints);
    CALL(MPI_Info_set, hints, "cb_nodes", "2");
    CALL(MPI_File_open, MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file);
    CALL(MPI_Info_free, &hints);
}

static void finish(void)
{
    CALL(MPI_Wait, &request, &status);
}

static MPI_Offset next_offset(void)
{
    static MPI_Offset offset;
    offset += 20L * RANKS;
    return offset + 20L * rank;
}

static void call_explicit_offsets(void)
{
    open_file("out/explicit");
    SIZED(MPI_File_write_at, file, next_offset(), OUT, &status);
    SIZED(MPI_File_write_at_all, file, next_offset(), OUT, &status);
    SIZED(MPI_File_write_at_all_begin, file, next_offset(), OUT);
    CALL(MPI_File_write_at_all_end, file, sent, &status);
    SIZED(MPI_File_iwrite_at, file, next_offset(), OUT, &request);
    finish();
    SIZED(MPI_File_iwrite_at_all, file, next_offset(), OUT, &request);
    finish();
    CALL(MPI_File_sync, file);
    SIZED(MPI_File_read_at, file, 20L * rank, IN, &status);
    SIZED(MPI_File_read_at_all, file, 20L * rank, IN, &status);
    SIZED(MPI_File_read_at_all_begin, file, 20L * rank, IN);
    CALL(MPI_File_read_at_all_end, file, received, &status);
    SIZED(MPI_File_iread_at, file, 20L * rank, IN, &request);
    finish();
    SIZED(MPI_File_iread_at_all, file, 20L * rank, IN, &request);
    finish();
    CALL(MPI_File_close, &file);
}

static void call_individual_pointers(void)
{
    MPI_Offset position, bytes;
    open_file("out/individual");
    CALL(MPI_File_set_view, file, 1000L * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    SIZED(MPI_File_write, file, OUT, &status);
    SIZED(MPI_File_write_all, file, OUT, &status);
    SIZED(MPI_File_write_all_begin, file, OUT);
    CALL(MPI_File_write_all_end, file, sent, &status);
    SIZED(MPI_File_iwrite, file, OUT, &request);
    finish();
    SIZED(MPI_File_iwrite_all, file, OUT, &request);
    finish();
    CALL(MPI_File_get_position, file, &position);
    CALL(MPI_File_get_byte_offset, file, position, &bytes);
    CALL(MPI_File_seek, file, 0, MPI_SEEK_SET);
    SIZED(MPI_File_read, file, IN, &status);
    SIZED(MPI_File_read_all, file, IN, &status);
    SIZED(MPI_File_read_all_begin, file, IN);
    CALL(MPI_File_read_all_end, file, received, &status);
    SIZED(MPI_File_iread, file, IN, &request);
    finish();
    SIZED(MPI_File_iread_all, file, IN, &request);
    finish();
    CALL(MPI_File_close, &file);
}

static void call_shared_pointers(void)
{
    MPI_Offset position;
    open_file("out/shared");
    SIZED(MPI_File_write_ordered, file, OUT, &status);
    SIZED(MPI_File_write_ordered_begin, file, OUT);
    CALL(MPI_File_write_ordered_end, file, sent, &status);
    SIZED(MPI_File_write_shared, file, OUT, &status);
    SIZED(MPI_File_iwrite_shared, file, OUT, &request);
    finish();
    CALL(MPI_File_get_position_shared, file, &position);
    CALL(MPI_Barrier, MPI_COMM_WORLD);
    CALL(MPI_File_seek_shared, file, 0, MPI_SEEK_SET);
    SIZED(MPI_File_read_ordered, file, IN, &status);
    SIZED(MPI_File_read_ordered_begin, file, IN);
    CALL(MPI_File_read_ordered_end, file, received, &status);
    SIZED(MPI_File_read_shared, file, IN, &status);
    SIZED(MPI_File_iread_shared, file, IN, &request);
    finish();
    CALL(MPI_File_close, &file);
}

static void ignore_error(MPI_File *handle, int *error, ...)
{
    (void)handle, (void)error;
}

static int file_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    MPI_Aint low;
    (void)state;
    return PMPI_Type_get_extent(type, &low, extent);
}

static void call_properties(void)
{
    MPI_Offset size;
    MPI_Info info;
    MPI_Group group;
    MPI_Errhandler handler;
    MPI_Datatype etype, filetype;
    byte_count extent;
    char representation[MPI_MAX_DATAREP_STRING];
    int answer;
    open_file("out/properties");
    CALL(MPI_File_preallocate, file, 5000);
    CALL(MPI_File_set_size, file, 1234);
    CALL(MPI_File_get_size, file, &size);
    CALL(MPI_File_get_amode, file, &answer);
    CALL(MPI_File_set_atomicity, file, 1);
    CALL(MPI_File_get_atomicity, file, &answer);
    CALL(MPI_File_get_group, file, &group);
    CALL(MPI_Group_free, &group);
    CALL(MPI_File_get_info, file, &info);
    CALL(MPI_File_set_info, file, info);
    CALL(MPI_Info_free, &info);
    CALL(MPI_File_get_view, file, &size, &etype, &filetype, representation);
    SIZED(MPI_File_get_type_extent, file, MPI_DOUBLE, &extent);
#ifdef OPEN_MPI
    /* OMPIO refuses this. */
    MPI_Register_datarep("own", NULL, NULL, file_extent, NULL);
    note("MPI_Register_datarep", MPI_SUCCESS);
#else
    SIZED(MPI_Register_datarep, "own", NULL, NULL, file_extent, NULL);
#endif
    CALL(MPI_File_create_errhandler, ignore_error, &handler);
    CALL(MPI_File_set_errhandler, file, handler);
    CALL(MPI_Errhandler_free, &handler);
    CALL(MPI_File_get_errhandler, file, &handler);
    CALL(MPI_File_call_errhandler, file, MPI_ERR_IO);
    CALL(MPI_File_close, &file);
}

void call_files(void)
{
    call_explicit_offsets();
    call_individual_pointers();
    call_shared_pointers();
    call_properties();
    open_file("out/deleted");
    CALL(MPI_File_close, &file);
    if (rank == 0)
        CALL(MPI_File_delete, "out/deleted", MPI_INFO_NULL);
}
