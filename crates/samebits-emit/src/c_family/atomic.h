#if SB_GNU || (defined(__cplusplus) && defined(__GNUC__))
#define SB_ATOMIC(Type) Type
#define SB_ATOMIC_LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_SEQ_CST)
#define SB_ATOMIC_STORE(pointer, x) __atomic_store_n(pointer, x, __ATOMIC_SEQ_CST)
#else
#ifndef __OPENCL_VERSION__
#include <stdatomic.h>
#endif
#define SB_ATOMIC(Type) _Atomic(Type)
#define SB_ATOMIC_LOAD atomic_load
#define SB_ATOMIC_STORE atomic_store
#endif
