difference {
  sphere { 0, 2 }
  #for (I, 0, 99)
    #local H = 1 - (2 * I + 1) / 100;
    sphere { vrotate(2.3 * <sqrt(1 - H * H), 0, H>, 137.508 * I * z), 0.42 }
  #end
  pigment { rgb 1 } translate 2 * z
}
