#for (I, -3, 3) cylinder { <I, -3, 0.2>, <I, 3, 0.2>, 0.2 pigment { rgb <0.9, 0.2, 0.1> } } #end
#for (I, 0, 3)
  #local Center = <3 * mod(I, 2) - 1.5, 3 * floor(I / 2) - 2, 0>;
  intersection {
    sphere { Center - 0.7 * z, 2.5 } sphere { Center + 3.5 * z, 2.5 }
    pigment { rgb 1 transmit 0.85 } finish { ambient 0 diffuse 0 reflection 0.1 } interior { ior 1.5 }
  }
#end
