#if SB_HAS(shufflevector) && SB_HAS(convertvector) && SB_TRUSTS_VECTORS
#define SB_VECTORS 1
#define SB_1(x) x
#define SB_2(x) x, x
#define SB_4(x) SB_2(x), SB_2(x)
#define SB_8(x) SB_4(x), SB_4(x)
#define SB_16(x) SB_8(x), SB_8(x)
#define SB_32(x) SB_16(x), SB_16(x)
#define SB_64(x) SB_32(x), SB_32(x)
/* A mask has every bit of a true lane set. */
#define SB_SELECT(Bits, mask, a, b) (((Bits)(mask) & (Bits)(a)) | (~(Bits)(mask) & (Bits)(b)))
#else
#define SB_VECTORS 0
#endif
