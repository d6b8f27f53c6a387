//! Expressions and variables.

use std::f32::consts::PI;

use fastrand::Rng;

use crate::*;

/// Returns the value of each of `vectors`, after the commands in `prefix`.
fn evaluate_vectors(prefix: &str, vectors: &[String]) -> Vec<Vec3> {
    let spheres = String::from_iter(vectors.iter().map(|vector| format!("World.Sphere {vector} 1\n")));
    list_sphere_centers(&parse_scene(&format!("{prefix}\n{spheres}")))
}

#[test]
fn operators_and_functions_follow_mathematical_conventions() {
    let cases = [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("(1 + 2) * [3]", 9.0),
        ("10 - 4 - 3", 3.0),
        ("24/4/3", 2.0),
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2^-1 * -a", -1.5),
        ("1e2-1.5E+1+.5", 85.5),
        ("-1 % 3 + mod(7, -2)", 1.0),
        ("(a < 3) + (a <= 3) * 2 + (a > 3) * 4 + (a >= 3) * 8 + (a == 3) * 16 + (a != 3) * 32", 26.0),
        ("1 || 0 && 0", 1.0),
        ("!0 + !a", 1.0),
        ("a == 3 ? 7 : 1 / 0", 7.0),
        ("a < 1 ? 1 : a < 2 ? 2 : 3", 3.0),
        ("a\r\n  * A", 12.0),
        ("SIN(Pi / 6) + cos(0) + tan(radians(45))", 2.5),
        ("asin(1) + acos(0) + 4 * atan(1)", 2.0 * PI),
        ("degrees(atan2(1, -1))", 135.0),
        ("sqrt(16) + pow(2, 5) + ln(exp(3)) + log10(100)", 41.0),
        ("floor(-1.5) * 1000 + ceil(1.2) * 100 + round(2.5) * 10 + trunc(-1.7)", -1771.0),
        ("abs(-2) * sign(-5) + sign(0)", -2.0),
        ("min(4, 2, 3) + max(1, 5) + clamp(9, 0, 1) + mix(10, 20, 0.25)", 20.5),
        ("length(v) + dot(v, v) + normalize(v).z", 56.0 + 6.0 / 7.0),
        ("cross(vector(1, 0, 0), v).y + (2 * v - 1).X", -3.0),
        ("(text == 'a') + ((a ? \"b c\" : text) != text)", 2.0),
    ];
    let vectors = cases.map(|(expression, _)| format!("<[{expression}] 0 0>"));
    let values =
        evaluate_vectors("World.Let a 3 World.Let A 4 World.Let v <2 3 6> World.Let text 'a'", &vectors);
    assert_eq!(values.len(), cases.len());
    for (value, (expression, expected)) in values.into_iter().zip(cases) {
        assert!((value.x - expected).abs() < 1e-4, "{expression} is {}, expected {expected}", value.x);
    }
}

/// Returns a random expression with only the necessary parentheses, its precedence and its value.
fn generate_expression(rng: &mut Rng, depth: u32) -> (String, u8, i64) {
    if depth == 0 {
        let value = rng.i64(-3..4);
        return (value.to_string(), 3, value);
    }
    let [left, right] = [(); 2].map(|()| {
        let depth = rng.u32(..depth);
        generate_expression(rng, depth)
    });
    let (symbol, precedence, value) = match rng.u8(..3) {
        0 => ("+", 1, left.2 + right.2),
        1 => ("-", 1, left.2 - right.2),
        _ => ("*", 2, left.2 * right.2),
    };
    let enclose = |text: String, is_needed| if is_needed { format!("({text})") } else { text };
    let operands = [enclose(left.0, left.1 < precedence), enclose(right.0, right.1 <= precedence)];
    (operands.join(&format!("{}{symbol}", " ".repeat(rng.usize(..2)))), precedence, value)
}

#[test]
fn random_expressions_equal_their_syntax_trees() {
    let mut rng = Rng::with_seed(1);
    let cases = Vec::from_iter((0..300).map(|_| generate_expression(&mut rng, 5)));
    let vectors = Vec::from_iter(cases.iter().map(|(text, ..)| format!("<[{text}] 0 0>")));
    for (value, (text, _, expected)) in evaluate_vectors("", &vectors).into_iter().zip(cases) {
        assert_eq!(value.x, expected as f32, "{text}");
    }
}

#[test]
fn expression_stands_for_every_kind_of_argument() {
    let [actual, expected] = [
        "World.Let n 2 World.Let p <1 2 3> World.Let red (1 0 0) World.Let label 'Ball' World.Let finish 'Metal'
         World.View [n*8][n*4] World.Observer [-p] World.Ambient [red / 2] World.Lamp [p] ([n/2] 1 1) [9] [n]
         World.Name [label] World.Surface [finish] World.Polygon [p] [p * vector(1, 0, 1)] <0 0 [n]>
         World.Surface 1 0 0 1 0 1 1 [red] World.Group 'G' World.Sphere [p] [n] World.End World.Place 'G' [p] [n] [n]",
        "\nWorld.View 16 8 World.Observer <-1 -2 -3> World.Ambient (0.5 0 0) World.Lamp <1 2 3> (1 1 1) 9 2
         World.Name 'Ball' World.Surface 'Metal' World.Polygon <1 2 3> <1 0 3> <0 0 2>
         World.Surface 1 0 0 1 0 1 1 (1 0 0) World.Group 'G' World.Sphere <1 2 3> 2 World.End World.Place 'G' <1 2 3> 2 2",
    ]
    .map(|text| format!("{:?}", parse_scene(text)));
    assert_eq!(actual, expected);
}

#[test]
fn random_numbers_are_uniform_and_depend_only_on_the_seed() {
    let vectors = vec!["[random(vector(0, 0, 0), vector(1, 1, 1))]".to_owned(); 500];
    let values = evaluate_vectors("World.Seed 7", &vectors);
    assert_eq!(values, evaluate_vectors("World.Let a [random()] World.Seed 7", &vectors));
    assert_ne!(values, evaluate_vectors("World.Seed 8", &vectors));
    for value in &values {
        assert_eq!(value.floor(), Vec3::ZERO);
    }
    // Independent uniform variables have E[x] = 1/2 and E[xy] = 1/4.
    let mean =
        values.iter().map(|value| Vec3::new(value.x, value.z, value.x * value.y)).sum::<Vec3>() / 500.0;
    assert!(mean.abs_diff_eq(Vec3::new(0.5, 0.5, 0.25), 0.04), "{mean}");
}

#[test]
fn brackets_and_keywords_in_comments_and_strings_are_plain_text() {
    let scene = parse_scene(
        "World.If 1 (* [ World.End *) World.Name 'World.End [i' World.Sphere <0 0 0> 1 World.End ~ [ World.For",
    );
    assert_eq!(get_object_names(&scene), ["World.End [i"]);
}

#[test]
fn invalid_expression_reports_location_message_and_hint() {
    assert_single_errors(&[
        ("World.Let size 1 World.Eye [2 * sise]", "1:33: unknown variable sise (did you mean size?)"),
        ("World.Eye [sine(1)]", "1:12: unknown function sine (did you mean sin?)"),
        ("World.Eye [pow(1)]", "1:12: the argument count of pow is 1, expected 2"),
        ("World.Eye [1 +]", "1:15: expected a number, a name or \"(\", found \"]\""),
        ("World.Eye [(1 + 2]", "1:18: expected an operator or \")\", found \"]\""),
        ("World.Eye [1,5]", "1:13: expected an operator or \"]\", found \",\" (write decimals with a point"),
        ("World.Eye [1 + 2\nWorld.Define", "1:11: unterminated expression"),
        ("World.Let a 0 World.Eye [1 / a]", "1:25: [1 / a] is inf, expected a finite value, where a = 0"),
        ("World.Eye [sqrt(-1)]", "is NaN, expected a finite value"),
        ("World.Eye [90 * 2]", "1:11: fov-degrees is [90 * 2] = 180, expected a value between"),
        ("World.Depth [3 / 2]", "max-depth is [3 / 2] = 1.5, expected an integer"),
        ("World.Let v <1 2 3> World.Eye [v]", "1:31: expected a number, found [v] = <1 2 3>"),
        ("World.Let v <1 2 3> World.Eye [v < 1]", "1:34: operand is <1 2 3>, expected a number"),
        ("World.Ambient [vector(1, -1, 1)]", "1:15: color channel is [vector(1, -1, 1)] = -1"),
        ("World.Let a 1 World.Eye a", "found \"a\" (enclose a variable or an expression in square brackets"),
        ("World.Let v <1 2 3> World.Eye v.x", "found \"v.x\" (enclose a variable or an expression"),
        ("World.Eye -[1]", "found \"-\" (enclose a variable or an expression"),
        ("World.Eye [pi (* note *)]", "1:15: expected an operator or \"]\", found \"(\" (move the comment"),
        ("World.Include ['/home/a.world']", "1:17: an expression cannot contain an absolute path"),
        ("World.Let 2a 1", "1:11: expected a name of letters, digits and underscores"),
    ]);
}
