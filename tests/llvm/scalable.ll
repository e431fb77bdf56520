; Scalable vectors. The test compiles these for SVE and compares.

define <vscale x 4 x i32> @counting(i32 %a) {
  %vscale = call i32 @llvm.vscale.i32()
  %base = add i32 %a, %vscale
  %first = insertelement <vscale x 4 x i32> poison, i32 %base, i64 0
  %all = shufflevector <vscale x 4 x i32> %first, <vscale x 4 x i32> poison, <vscale x 4 x i32> zeroinitializer
  %steps = call <vscale x 4 x i32> @llvm.stepvector.nxv4i32()
  %r = mul <vscale x 4 x i32> %all, %steps
  ret <vscale x 4 x i32> %r
}

define <vscale x 4 x float> @tail(<vscale x 4 x float> %a, i32 %n) {
  %end = and i32 %n, 15
  %active = call <vscale x 4 x i1> @llvm.get.active.lane.mask.nxv4i1.i32(i32 2, i32 %end)
  %half = fmul <vscale x 4 x float> %a, splat (float 5.000000e-01)
  %r = select <vscale x 4 x i1> %active, <vscale x 4 x float> %half, <vscale x 4 x float> zeroinitializer
  ret <vscale x 4 x float> %r
}

define i32 @reduced(<vscale x 4 x i32> %a, i32 %i) {
  %sum = call i32 @llvm.vector.reduce.add.nxv4i32(<vscale x 4 x i32> %a)
  %most = call i32 @llvm.vector.reduce.smax.nxv4i32(<vscale x 4 x i32> %a)
  %index = and i32 %i, 7
  %lane = extractelement <vscale x 4 x i32> %a, i32 %index
  %both = xor i32 %sum, %most
  %r = add i32 %both, %lane
  ret i32 %r
}

define <vscale x 4 x i32> @rearranged(<vscale x 4 x i32> %a, <vscale x 4 x i32> %b) {
  %zipped = call <vscale x 8 x i32> @llvm.vector.interleave2.nxv8i32(<vscale x 4 x i32> %a, <vscale x 4 x i32> %b)
  %high = call <vscale x 4 x i32> @llvm.vector.extract.nxv4i32.nxv8i32(<vscale x 8 x i32> %zipped, i64 4)
  %back = call <vscale x 4 x i32> @llvm.vector.reverse.nxv4i32(<vscale x 4 x i32> %high)
  %mixed = call <vscale x 8 x i32> @llvm.vector.insert.nxv8i32.nxv4i32(<vscale x 8 x i32> %zipped, <vscale x 4 x i32> %back, i64 4)
  %parts = call { <vscale x 4 x i32>, <vscale x 4 x i32> } @llvm.vector.deinterleave2.nxv8i32(<vscale x 8 x i32> %mixed)
  %r = extractvalue { <vscale x 4 x i32>, <vscale x 4 x i32> } %parts, 1
  ret <vscale x 4 x i32> %r
}

define <vscale x 8 x i16> @split(<vscale x 2 x i64> %a) {
  %r = bitcast <vscale x 2 x i64> %a to <vscale x 8 x i16>
  ret <vscale x 8 x i16> %r
}
