template <typename Word> SB_HELPER Word SB_ATOMIC_LOAD(volatile Word *pointer) {
    SB_FENCE();
    const Word x = *pointer;
    SB_FENCE();
    return x;
}
template <typename Word> SB_HELPER void SB_ATOMIC_STORE(volatile Word *pointer, Word x) {
    SB_FENCE();
    *pointer = x;
    SB_FENCE();
}
