#!/usr/bin/env bash
# Regenerates the images of the README and the manual. The screenshots need Xvfb, xdotool and ImageMagick.
set -euo pipefail
cd "$(dirname "$0")"
temp_directory=$(mktemp -d)
trap 'rm -r "$temp_directory"' EXIT

if [ -z "${RAYSCOPE:-}" ]; then
  cargo build --release
  export RAYSCOPE="$PWD/../../target/release/rayscope"
fi

render_image() { "$RAYSCOPE" render "$1" -o "$2" --size 640x360 "${@:3}"; }

# capture_screenshot OUTPUT FILE KEY...: opens FILE in the viewer, presses each KEY and saves the window.
capture_screenshot() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  XDG_STATE_HOME="$temp_directory" xvfb-run --auto-servernum --server-args='-screen 0 1000x600x24' bash -ec '
    "$RAYSCOPE" "$2" --size 1000x600 --samples 4 &
    window=$(xdotool search --sync --onlyvisible --name rayscope)
    xdotool windowfocus --sync "$window" mousemove 999 599 sleep 3 key --delay 500 "${@:3}" sleep 9
    import -window "$window" -quality 88 "$1"
    kill $!' bash "$@"
}

capture_screenshot window.jpg demo:glass h b
grep '^World\.' ../bvh.md >"$temp_directory/cables.world"
capture_screenshot bvh.jpg "$temp_directory/cables.world" shift+b
capture_screenshot editor.jpg demo:maze F2

render_image demo:forest forest.jpg --size 1200x600 --samples 10
render_image demo:doom doom.jpg --size 960x480 --trace --samples 4
freedoom="${DOOMWADDIR:-/usr/share/games/doom}/freedoom1.wad"
render_image "$freedoom" "$temp_directory/classic.png" --samples 8
render_image "$freedoom" "$temp_directory/traced.png" --samples 8 --trace
convert "$temp_directory/classic.png" "$temp_directory/traced.png" +append -quality 88 doom-lighting.jpg
render_image demo:interior interior.jpg --size 1024x576 --samples 48
render_image demo:maze maze.jpg
sed -n '/^## Materials/,/^## Transforms/p' ../world.md | grep '^World\.' >"$temp_directory/materials.world"
"$RAYSCOPE" render "$temp_directory/materials.world" -o world-materials.jpg --samples 48
for demo in chess dice wine lens; do render_image "demo:$demo" "$demo.jpg" --size 480x270 --samples 32; done

for view in normal albedo uv depth wireframe bvh; do
  render_image demo:chess "$temp_directory/debug-$view.png" --size 480x270 --samples 4 --debug-view "$view"
done
convert \( "$temp_directory"/debug-{normal,albedo,uv}.png +append \) \
  \( "$temp_directory"/debug-{depth,wireframe,bvh}.png +append \) -append -quality 90 debug-views.jpg

# The tutorial's fourth scene includes its third.
step=0
for name in ball chart table glass; do
  step=$((step + 1))
  awk -v step="$step" '/^```/ { is_selected = /world/ && ++count == step; next } is_selected' ../world-tutorial.md \
    >"$temp_directory/$name.world"
  render_image "$temp_directory/$name.world" "tutorial-$step.jpg" --samples 16
done

for mode in restart in-traversal trimmed; do
  render_image demo:forest "forest-$mode.jpg" --transparency "$mode" --heatmap --range 3000
done
render_image demo:forest forest-divergence.jpg --heatmap=divergence

tree="${RAYSCOPE_CORPUS:?expected the directory of the public models}/foliage/quaternius_gltf/CommonTree_1.gltf"
"$RAYSCOPE" optimize "$tree" -o "$temp_directory/trimmed.glb"
# render_tree FILE NAME
render_tree() {
  local view=(--eye "1.3,5.6,5.1" --look-at "0,4.7,0.1" --fov 45 --size 480x360 --transparency in-traversal)
  render_image "$1" "$2.jpg" "${view[@]}" --samples 8
  render_image "$1" "$2-heatmap.jpg" "${view[@]}" --heatmap --range 1000
  render_image "$1" "$2-wireframe.jpg" --eye 1,6.4,2.6 --look-at 0.6,6.5,0 --fov 30 --size 480x360 --debug-view wireframe
}
render_tree "$tree" tree
render_tree "$temp_directory/trimmed.glb" tree-trimmed

heatmap=(--heatmap --range 400)
sed '/Scatter/d' ../../scenes/patio.world >"$temp_directory/no-skylight.world"
sed '/Scatter/d; /candle/d' ../../scenes/patio.world >"$temp_directory/optimized.world"
render_image demo:patio patio.jpg
render_image demo:patio patio-red.png "${heatmap[@]}"
render_image "$temp_directory/no-skylight.world" patio-no-skylight.png "${heatmap[@]}"
render_image "$temp_directory/optimized.world" patio-blue.png "${heatmap[@]}" --cutoff 0.02
