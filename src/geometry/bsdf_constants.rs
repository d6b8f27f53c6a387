//! The constants of the BSDF, for the kernel and the reference renderer.

use glam::{Mat4, Vec4, vec4};

use crate::gpu_layout::shared_constants;

shared_constants! {
    BSDF_SCALARS: f32 {
        /// A GGX lobe with this width or less is a delta distribution.
        MIN_ALPHA = 1e-3,
        /// A lamp has no area, so the Whitted integrator widens its highlight to at least this.
        MIN_HIGHLIGHT_ALPHA = 0.01,
        /// A shading normal is bent until its cosine with the viewer is about this.
        MIN_VIEW_COSINE = 0.01,
        /// An index of refraction of 1.5.
        CLEARCOAT_F0 = 0.04,
        /// Half the difference between the indices of blue and red, per unit of `ior - 1` and of dispersion.
        IOR_SPREAD_PER_DISPERSION = 0.025,
        /// Smoother sheen is visible only at the silhouette, where it gains energy.
        MIN_SHEEN_ROUGHNESS = 0.1,
        /// The parameter e of the sheen's masking; see `ROUGH_SHEEN_LAMBDA_FIT`.
        ROUGH_SHEEN_LAMBDA_OFFSET = -4.32054,
        SMOOTH_SHEEN_LAMBDA_OFFSET = -4.85967,
        /// Keeps the sum of a thin film's internal reflections finite.
        MAX_FILM_REFLECTANCE = 0.9999,
        /// The cosine at which a thin film's reflectance stands for that in all directions.
        TYPICAL_FILM_COSINE = 0.5,
        /// `1 - 1 / ior` for diamond, the last material in `ENTRY_LOSS_FIT` and `EXIT_LOSS_FIT`.
        MAX_FITTED_IOR_CONTRAST = 0.6,
    }

    BSDF_VECTORS: Vec4 {
        /// The parameters a to d of Estevez and Kulla (2017), table 1, for an alpha of 1 and of 0.
        ROUGH_SHEEN_LAMBDA_FIT = vec4(21.5473, 3.82987, 0.19823, -1.9776),
        SMOOTH_SHEEN_LAMBDA_FIT = vec4(25.3245, 3.32435, 0.16801, -1.27393),

        /// The Gaussians of Belcour and Barla (2017) for the color matching functions X, Y, Z and the second peak
        /// of X, converted to nanometers and normalized by the integral of Y.
        FILM_AMPLITUDES = vec4(0.846_59, 1.000_22, 1.001_12, 0.153_87),
        FILM_FREQUENCIES = vec4(1.681e-3, 1.7953e-3, 2.2084e-3, 2.2399e-3),
        FILM_VARIANCES = vec4(4.3278e-9, 9.3046e-9, 6.6121e-9, 4.5282e-9),

        /// Cubics in the roughness r, for the cosine-weighted means of the fits below. The loss is divided by
        /// the square of r² / (r² + 0.1).
        GGX_MEAN_LOSS_FIT = vec4(0.2611, -1.4552, 3.674, -1.7413),
        GGX_MEAN_SCHLICK_FIT = vec4(1.0 / 21.0, 0.0104, -0.205, 0.1511),
    }

    // Each fit is a weighted least-squares fit to a numerical integral of its lobe. Row i multiplies the i-th power
    // of a variable x, which depends on the cosine c, and column j that of the roughness r. Alpha is r². The errors
    // are those for c above 0.15.
    BSDF_MATRICES: Mat4 {
        /// The light that GGX loses to masking, divided by x = alpha / (alpha + c / 2). Within 0.007.
        GGX_LOSS_FIT = Mat4::from_cols(
            vec4(-0.3129, -1.0495, 7.7873, -6.7933),
            vec4(5.7299, -8.7517, -18.5997, 23.1276),
            vec4(-23.444, 68.6958, -39.8757, -7.27),
            vec4(24.9326, -76.1691, 67.3703, -14.9821),
        ),
        /// The albedo of GGX with Schlick's weight as its Fresnel term, divided by x³, where
        /// x = (1 - c) / (1 + 3 alpha). Within 0.006, and exact for a smooth surface.
        GGX_SCHLICK_FIT = Mat4::from_cols(
            vec4(0.0, 0.0, 1.0, 0.0),
            vec4(11.6486, -58.2352, 85.8211, -39.7647),
            vec4(-15.644, 59.8212, 22.677, -52.5059),
            vec4(5.7943, -15.2838, -23.7949, -71.7843),
        ),
        /// The albedo of sheen, with x = (1 - c)². Within 0.03.
        SHEEN_ALBEDO_FIT = Mat4::from_cols(
            vec4(-0.0162, 1.1358, -6.0345, 6.7547),
            vec4(-0.1111, -6.0406, 36.2447, -35.3526),
            vec4(0.602, 14.1319, -66.7675, 60.1789),
            vec4(-0.2924, -8.3767, 35.8784, -30.9779),
        ),
        /// The light that a rough refractive interface loses to masking, with x = c. The columns multiply alpha,
        /// alpha², and both times `1 - 1 / ior`. Within 0.02 on entering the denser medium, and 0.07 on exiting it.
        ENTRY_LOSS_FIT = Mat4::from_cols(
            vec4(1.2616, -4.2305, 4.9733, -2.0549),
            vec4(-0.3106, 2.5245, -4.0551, 1.8605),
            vec4(-1.414, 6.0895, -8.0656, 3.6107),
            vec4(0.6944, -3.7395, 6.4618, -3.2138),
        ),
        EXIT_LOSS_FIT = Mat4::from_cols(
            vec4(1.7868, -1.6623, -0.242, 0.3307),
            vec4(-0.5311, -0.4026, 1.217, -0.2418),
            vec4(-1.273, -1.5098, 8.1362, -4.8111),
            vec4(-0.2455, 6.2295, -10.6435, 4.9622),
        ),
        /// Linear sRGB from X, Y, Z and the second peak of X.
        RGB_FROM_FILM_GAUSSIANS = Mat4::from_cols(
            vec4(3.240_454, -0.969_266, 0.055_643, 0.0),
            vec4(-1.537_138, 1.876_011, -0.204_026, 0.0),
            vec4(-0.498_531, 0.041_556, 1.057_225, 0.0),
            vec4(3.240_454, -0.969_266, 0.055_643, 0.0),
        ),
    }
}
