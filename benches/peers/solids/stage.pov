#version 3.7;
global_settings { assumed_gamma 1 adc_bailout 0 max_trace_level 5 }
camera { location <0, -9, 6> sky z right -x up y angle 40 look_at <0, 0, 0.6> }
background { rgb <0.1, 0.3, 0.7> }
light_source { <6, -6, 9> rgb 0.6 }
light_source { <-7, -3, 8> rgb 0.5 }
plane { z, 0 pigment { rgb <0.5, 0.6, 0.4> } finish { ambient 0.15 diffuse 0.8 } }
#default { finish { ambient 0.15 diffuse 0.7 phong 0.5 phong_size 15 } }
