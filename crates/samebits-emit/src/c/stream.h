#if SB_HAS(nontemporal_store)
#define SB_STREAM_LOAD(pointer) __builtin_nontemporal_load(pointer)
#define SB_STREAM_STORE(pointer, x) __builtin_nontemporal_store(x, pointer)
#else
#define SB_STREAM_LOAD(pointer) (*(pointer))
#define SB_STREAM_STORE(pointer, x) (*(pointer) = (x))
#endif
