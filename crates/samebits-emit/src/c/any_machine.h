/* Some other vector units, such as 32-bit NEON and AltiVec, flush in every mode. */
#if defined(__x86_64__) || defined(__aarch64__) || defined(__riscv) || defined(__s390x__) || defined(__wasm__)
#define SB_TRUSTS_VECTORS 1
#else
#define SB_TRUSTS_VECTORS 0
#endif
#if defined(__clang__) && defined(__arm__)
#define SB_TARGET __attribute__((target("no-neonfp")))
#else
#define SB_TARGET
#endif
