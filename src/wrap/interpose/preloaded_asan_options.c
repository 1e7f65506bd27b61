/* AddressSanitizer ends a program in which any library comes before its own, unless it is told not to. */

__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
