; Each function here is miscompiled by instcombine in LLVM 19.
; SAMEBITS_OPT=opt-19 samebits diff examples/faults.ll --opt instcombine

define float @sign_of_nan(float %x) {
  %low = fcmp ole float %x, 0.0
  %opposite = fsub float 0.0, %x
  %r = select i1 %low, float %opposite, float %x
  ret float %r
}

define float @nnan_on_select(float %x) {
  %low = fcmp olt float %x, 0.0
  %opposite = fneg nnan nsz float %x
  %r = select i1 %low, float %opposite, float %x
  ret float %r
}

define float @nnan_on_maxnum(float %x) {
  %high = fcmp ogt float %x, 4.0
  %r = select nnan nsz i1 %high, float %x, float 4.0
  ret float %r
}

define half @ninf_after_narrowing(i1 %c, half %small, float %large) {
  %wide = fpext half %small to float
  %either = select ninf i1 %c, float %large, float %wide
  %r = fptrunc float %either to half
  ret half %r
}

define double @exponent_wraps(double %x, i32 %m, i32 %n) {
  %a = call reassoc double @llvm.powi.f64.i32(double %x, i32 %m)
  %b = call reassoc double @llvm.powi.f64.i32(double %x, i32 %n)
  %r = fmul reassoc double %a, %b
  ret double %r
}

define float @undef_used_twice(i1 %c, float %x, float %y, i32 %m, i32 %n) {
  %a = call float @llvm.ldexp.f32.i32(float %x, i32 %m)
  %b = call float @llvm.ldexp.f32.i32(float %y, i32 %n)
  %r = select i1 %c, float %a, float %b
  ret float %r
}
