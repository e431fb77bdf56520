; Fixed vectors, aggregates and control flow. The test compiles these and compares.

define <4 x i32> @shuffled(<4 x i32> %a, <4 x i32> %b) {
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 7, i32 poison, i32 0, i32 5>
  ret <4 x i32> %r
}

define <3 x i16> @moved_lane(<3 x i16> %a, i8 %i, i8 %j) {
  %from = and i8 %i, 3
  %to = and i8 %j, 1
  %lane = extractelement <3 x i16> %a, i8 %from
  %r = insertelement <3 x i16> %a, i16 %lane, i8 %to
  ret <3 x i16> %r
}

define i64 @joined(<4 x i16> %a) {
  %r = bitcast <4 x i16> %a to i64
  ret i64 %r
}

define <8 x i8> @split(<2 x i32> %a) {
  %r = bitcast <2 x i32> %a to <8 x i8>
  ret <8 x i8> %r
}

define i8 @mask_bits(<8 x i16> %a) {
  %negative = icmp slt <8 x i16> %a, zeroinitializer
  %r = bitcast <8 x i1> %negative to i8
  ret i8 %r
}

define <4 x float> @blended(<4 x float> %a, <4 x float> %b) {
  %less = fcmp ult <4 x float> %a, %b
  %scaled = fmul <4 x float> %a, <float 2.0, float -0.0, float 0x36A0000000000000, float 1.5>
  %shifted = fadd <4 x float> %b, splat (float 2.500000e-01)
  %r = select <4 x i1> %less, <4 x float> %scaled, <4 x float> %shifted
  ret <4 x float> %r
}

define float @ordered_sum(float %start, <4 x float> %a) {
  %r = call float @llvm.vector.reduce.fadd.v4f32(float %start, <4 x float> %a)
  ret float %r
}

define i32 @reduced(<4 x i32> %a) {
  %product = call i32 @llvm.vector.reduce.mul.v4i32(<4 x i32> %a)
  %least = call i32 @llvm.vector.reduce.umin.v4i32(<4 x i32> %a)
  %r = sub i32 %product, %least
  ret i32 %r
}

define <4 x i32> @rearranged(<4 x i32> %a, <4 x i32> %b) {
  %zipped = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %a, <4 x i32> %b)
  %back = call <8 x i32> @llvm.vector.reverse.v8i32(<8 x i32> %zipped)
  %r = call <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32> %back, i64 4)
  ret <4 x i32> %r
}

define i32 @members(i32 %a, i16 %b) {
  %one = insertvalue { i32, [2 x i16] } { i32 1, [2 x i16] [i16 2, i16 3] }, i16 %b, 1, 0
  %two = insertvalue { i32, [2 x i16] } %one, i32 %a, 0
  %is_odd = trunc i32 %a to i1
  %chosen = select i1 %is_odd, { i32, [2 x i16] } %two, { i32, [2 x i16] } zeroinitializer
  %x = extractvalue { i32, [2 x i16] } %chosen, 0
  %y = extractvalue { i32, [2 x i16] } %chosen, 1, 1
  %wide = zext i16 %y to i32
  %r = add i32 %x, %wide
  ret i32 %r
}

; The blocks are out of order, one cannot be reached, and the division is guarded.
define i32 @branches(i32 %a, i32 %b) {
entry:
  switch i32 %b, label %divide [ i32 0, label %join
                                 i32 1, label %join
                                 i32 2, label %early ]
join:
  %r = phi i32 [ 7, %entry ], [ 7, %entry ], [ %q, %divide ], [ 9, %dead ]
  ret i32 %r
dead:
  br label %join
early:
  ret i32 -1
divide:
  %q = udiv i32 %a, %b
  %is_large = icmp ugt i32 %q, 1000
  br i1 %is_large, label %early, label %join
}
