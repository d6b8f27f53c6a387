//! Builds a map's linedefs and sidedefs from polygons.

use glam::{DVec2, IVec2};

use crate::doom::{Linedef, Map, Name, Sector, Sidedef, Thing};

/// Draws sectors for [`WadWriter::add_map`](super::WadWriter::add_map).
///
/// A polygon may have either winding. It may lie beside earlier polygons or inside one, and may share parts of
/// their edges, but must not cross an edge or enclose one. A shared edge becomes a two-sided linedef.
#[derive(Clone, Debug)]
pub struct MapBuilder {
    /// The map so far, with no BSP and no graphics.
    pub map: Map,
    /// The polygon of each sector.
    polygons: Vec<Vec<DVec2>>,
}

impl MapBuilder {
    /// Starts an empty map called `name`.
    pub fn new(name: &str) -> Self {
        Self { map: Map { name: Name::new(name), ..Map::default() }, polygons: Vec::new() }
    }

    /// Adds `sector` and returns its index. `texture` covers its walls, and the upper and lower parts of both sides
    /// of its two-sided edges.
    pub fn add_sector(&mut self, sector: Sector, texture: &str, polygon: &[[i32; 2]]) -> usize {
        let (polygon, index) = (to_clockwise(polygon), self.map.sectors.len());
        self.map.sectors.push(sector);
        for [start, end] in self.split_edges(&polygon) {
            if self.find_linedef([start, end]).is_none()
                && let Some(outer_sector) = self.find_enclosing_sector([start, end])
            {
                self.set_side([end, start], outer_sector, texture);
            }
            self.set_side([start, end], index, texture);
        }
        self.polygons.push(polygon);
        index
    }

    /// Adds a solid pillar inside one sector, not touching its edges.
    ///
    /// # Panics
    ///
    /// If `polygon` is outside all sectors.
    pub fn add_pillar(&mut self, texture: &str, polygon: &[[i32; 2]]) {
        for [start, end] in self.split_edges(&to_clockwise(polygon)) {
            let sector = self.find_enclosing_sector([start, end]).expect("a pillar is inside a sector");
            self.set_side([end, start], sector, texture);
        }
    }

    /// Adds a thing that appears at every skill level. `angle` is in degrees.
    pub fn add_thing(&mut self, type_number: u16, position: [i32; 2], angle: i32) {
        self.map.things.push(Thing {
            position: to_point(position),
            angle: angle.into(),
            type_number,
            flags: 7,
        });
    }

    /// Returns the linedef between two vertices. A two-sided one is reversed if necessary, so that its front is on
    /// the right of the direction from `start` to `end`.
    ///
    /// # Panics
    ///
    /// If no linedef joins `start` and `end`.
    pub fn edit_linedef(&mut self, start: [i32; 2], end: [i32; 2]) -> &mut Linedef {
        let vertices = [start, end].map(|point| self.add_vertex(to_point(point)));
        let index =
            self.find_linedef(vertices).unwrap_or_else(|| panic!("no linedef joins {start:?} and {end:?}"));
        let linedef = &mut self.map.linedefs[index];
        if let Some(back) = linedef.back.as_mut().filter(|_| linedef.vertices != vertices) {
            std::mem::swap(&mut linedef.front, back);
            linedef.vertices = vertices;
        }
        linedef
    }

    /// Returns the front sidedef of [`MapBuilder::edit_linedef`].
    pub fn edit_sidedef(&mut self, start: [i32; 2], end: [i32; 2]) -> &mut Sidedef {
        let index = self.edit_linedef(start, end).front;
        &mut self.map.sidedefs[index]
    }

    /// Returns the index of the vertex at `point`. A new vertex splits the linedef that it is on.
    fn add_vertex(&mut self, point: DVec2) -> usize {
        let map = &mut self.map;
        if let Some(index) = map.vertices.iter().position(|&vertex| vertex == point) {
            return index;
        }
        let vertex = map.vertices.len();
        map.vertices.push(point);
        if let Some(index) =
            map.linedefs.iter().position(|linedef| is_on_edge(point, map.get_endpoints(linedef)))
        {
            let mut second_part = map.linedefs[index].clone();
            (map.linedefs[index].vertices[1], second_part.vertices[0]) = (vertex, vertex);
            for sidedef in [&mut second_part.front].into_iter().chain(&mut second_part.back) {
                map.sidedefs.push(map.sidedefs[*sidedef].clone());
                *sidedef = map.sidedefs.len() - 1;
            }
            map.linedefs.push(second_part);
        }
        vertex
    }

    /// Returns the edges of `polygon` as pairs of vertex indices, split at every vertex that lies on them.
    fn split_edges(&mut self, polygon: &[DVec2]) -> Vec<[usize; 2]> {
        polygon.iter().for_each(|&point| _ = self.add_vertex(point));
        let (vertices, mut edges) = (&self.map.vertices, Vec::new());
        for edge in list_edges(polygon) {
            let mut indices =
                Vec::from_iter((0..vertices.len()).filter(|&index| is_on_edge(vertices[index], edge)));
            indices.sort_by_key(|&index| vertices[index].distance_squared(edge[0]) as u64);
            edges.extend(indices.array_windows::<2>());
        }
        edges
    }

    fn find_linedef(&self, [start, end]: [usize; 2]) -> Option<usize> {
        self.map.linedefs.iter().position(|linedef| [[start, end], [end, start]].contains(&linedef.vertices))
    }

    /// Returns the innermost sector around the midpoint of `edge`.
    fn find_enclosing_sector(&self, edge: [usize; 2]) -> Option<usize> {
        let point = self.map.vertices[edge[0]].midpoint(self.map.vertices[edge[1]]);
        // The even-odd rule, with a ray toward the east.
        let crosses_ray = |[start, end]: &[DVec2; 2]| {
            (start.y > point.y) != (end.y > point.y)
                && ((end - start).perp_dot(point - start) > 0.0) == (end.y > start.y)
        };
        self.polygons.iter().rposition(|polygon| list_edges(polygon).filter(crosses_ray).count() % 2 == 1)
    }

    /// Puts `sector` on the right of the edge that runs between `vertices`.
    fn set_side(&mut self, vertices: [usize; 2], sector: usize, texture: &str) {
        let (index, map, texture) = (self.find_linedef(vertices), &mut self.map, Some(Name::new(texture)));
        let sidedef = map.sidedefs.len();
        map.sidedefs.push(Sidedef { middle: texture, sector, ..Sidedef::default() });
        let Some(linedef) = index.map(|index| &mut map.linedefs[index]) else {
            return map.linedefs.push(Linedef {
                vertices,
                flags: Linedef::BLOCKING,
                front: sidedef,
                ..Linedef::default()
            });
        };
        *(if linedef.vertices == vertices { &mut linedef.front } else { linedef.back.insert(0) }) = sidedef;
        if let Some(back) = linedef.back {
            linedef.flags = Linedef::TWO_SIDED;
            for index in [linedef.front, back] {
                let sidedef = &mut map.sidedefs[index];
                (sidedef.upper, sidedef.lower, sidedef.middle) = (texture, texture, None);
            }
        }
    }
}

fn to_point(point: [i32; 2]) -> DVec2 {
    IVec2::from(point).as_dvec2()
}

fn to_clockwise(polygon: &[[i32; 2]]) -> Vec<DVec2> {
    let mut points = Vec::from_iter(polygon.iter().copied().map(to_point));
    if list_edges(&points).map(|[start, end]| start.perp_dot(end)).sum::<f64>() > 0.0 {
        points.reverse();
    }
    points
}

fn list_edges(polygon: &[DVec2]) -> impl Iterator<Item = [DVec2; 2]> {
    polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(&start, &end)| [start, end])
}

/// Includes the endpoints. The test is exact, because the coordinates are integers.
fn is_on_edge(point: DVec2, [start, end]: [DVec2; 2]) -> bool {
    (start - point).perp_dot(end - point) == 0.0 && (start - point).dot(end - point) <= 0.0
}
