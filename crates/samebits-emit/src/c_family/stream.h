/* clang for x86 crashes on a narrow nontemporal load, for which there is no instruction anyway. */
#if SB_HAS(nontemporal_load) && !defined(__x86_64__) && !defined(__i386__)
#define SB_STREAM_LOAD(pointer) __builtin_nontemporal_load(pointer)
#else
#define SB_STREAM_LOAD(pointer) (*(pointer))
#endif
#if SB_HAS(nontemporal_store)
#define SB_STREAM_STORE(pointer, x) __builtin_nontemporal_store(x, pointer)
#else
#define SB_STREAM_STORE(pointer, x) (*(pointer) = (x))
#endif
