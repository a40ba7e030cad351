/* Memory for malloc, which SIKE never calls but other KEMs may. It lies apart from the stack. */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

/* From sections.ld. */
extern uint8_t heap_start[], heap_end[];

__attribute__((used)) void *_sbrk(ptrdiff_t increment)
{
    static size_t used;
    const size_t before = used;

    if (before + (size_t)increment > (uintptr_t)heap_end - (uintptr_t)heap_start) {
        errno = ENOMEM;
        return (void *)-1;
    }
    used += (size_t)increment;
    return heap_start + before;
}
