#for (I, 0, 8)
  difference {
    intersection { box { -0.7, 0.7 } sphere { 0, 1.02 } pigment { rgb <0.9, 0.2, 0.1> } }
    #for (Side, -1, 1)
      #for (K, 0, 1)
        #local A = 0.35 * Side; #local B = 0.7 * K - 0.35; #local C = 1.5 * K - 0.75;
        sphere { <A, B, 0.75>, 0.15 } sphere { <A, C, A>, 0.15 } sphere { <C, A, -A>, 0.15 }
      #end
    #end
    pigment { rgb 1 } rotate 25 * I * z translate <2.2 * (mod(I, 3) - 1), 2.2 * (floor(I / 3) - 1), 0.7>
  }
#end
