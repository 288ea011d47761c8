// The timeline, on a canvas, since it may hold very many events.

/**
 * @typedef {object} Slice
 * @property {string} name
 * @property {number} hue
 * @property {number} start
 * @property {number} end
 * @property {number} lane
 * @property {boolean} throttled
 * @property {boolean} isLaunched
 * @property {Slice[]} linked A launch's work on the device, or that work's launch.
 */

const LANE_HEIGHT = 20;
const AXIS_HEIGHT = 22;
const LABEL_WIDTH = 170;
const LANES_PER_TRACK = 12;
const MOST_LANES = 600;
const SHORTEST_VIEW_NS = 100;

/**
 * A call inside another goes into the lane below it.
 * @param {Timeline} timeline
 */
function layOut({tracks, events}) {
    const hues = data.names.map(hueOf);
    /** @type {Slice[]} */
    const slices = events.map(([name, , start, duration, launch, throttled]) => ({
        name: data.names[name], hue: hues[name], start, end: start + duration, lane: -1,
        throttled: throttled > 0, isLaunched: launch !== null, linked: []}));
    const byTrack = tracks.map(track => ({...track, slices: /** @type {Slice[]} */ ([])}));
    events.forEach(([, track, , , launch], i) => {
        byTrack[track].slices.push(slices[i]);
        if (launch === null) return;
        slices[i].linked.push(slices[launch]);
        slices[launch].linked.push(slices[i]);
    });
    /** @type {{label: string, slices: Slice[]}[]} */
    const lanes = [];
    for (const track of byTrack.sort((a, b) => +b.isDevice - +a.isDevice)) {
        const first = lanes.length, ends = [];
        for (const slice of track.slices.sort((a, b) => a.start - b.start || b.end - a.end)) {
            while (ends.length && ends[ends.length - 1] <= slice.start) ends.pop();
            const lane = first + ends.length;
            ends.push(slice.end);
            if (ends.length > LANES_PER_TRACK || lane >= MOST_LANES) continue;
            lanes[lane] ??= {label: lane === first ? track.label : '', slices: []};
            lanes[slice.lane = lane].slices.push(slice);
        }
    }
    return {lanes, slices: slices.filter(slice => slice.lane >= 0)};
}

/** @param {Slice} slice */
function describeSlice({name, start, end, throttled, isLaunched, linked}) {
    const gap = (/** @type {Slice} */ other) => formatTime(Math.abs(other.start - start));
    const links = linked.slice(0, 3).map(other => !isLaunched ?
        `; launched ${shorten(other.name)}, which began ${gap(other)} later` :
        `; launched by ${shorten(other.name)} ${gap(other)} before`);
    return `${formatTime(end - start)} at ${formatTime(start)}: ${name}` +
        `${throttled ? ' (throttled: later ones are missing)' : ''}${links.join('')}`;
}

/** @typedef {{from: number, to: number, width: number, chosen?: Slice}} View */

/** @param {View} view @param {number} ns */
function xOf({from, to, width}, ns) {
    return LABEL_WIDTH + (width - LABEL_WIDTH) * (ns - from) / (to - from);
}

/** @param {number} lane */
function yOf(lane) {
    return AXIS_HEIGHT + lane * LANE_HEIGHT;
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {Slice[]} slices */
function drawSlices(pen, view, slices) {
    let paintedTo = LABEL_WIDTH;
    for (const slice of slices) {
        const right = Math.min(Math.max(xOf(view, slice.end), xOf(view, slice.start) + 1), view.width);
        const left = Math.max(xOf(view, slice.start), paintedTo), y = yOf(slice.lane);
        if (right - left < 0.5) continue;
        pen.fillStyle = `hsl(${slice.hue} 62% 68%)`;
        pen.fillRect(left, y + 1, right - left - (right - left > 4 ? 1 : 0), LANE_HEIGHT - 2);
        paintedTo = right;
        if (right - left < 30) continue;
        pen.fillStyle = '#101317';
        pen.fillText(slice.name.slice(0, Math.min((right - left - 6) / 6.7, 200)), left + 3, y + 14);
    }
}

/** @param {CanvasRenderingContext2D} pen @param {View} view @param {Slice} chosen */
function drawLinks(pen, view, chosen) {
    pen.beginPath();
    for (const slice of [chosen, ...chosen.linked.filter(slice => slice.lane >= 0)]) {
        const left = xOf(view, slice.start);
        pen.rect(left, yOf(slice.lane) + 1, xOf(view, slice.end) - left, LANE_HEIGHT - 2);
        pen.moveTo(xOf(view, chosen.start), yOf(chosen.lane + 0.5));
        pen.lineTo(left, yOf(slice.lane + 0.5));
    }
    pen.stroke();
}

/** @param {HTMLCanvasElement} canvas @param {View} view @param {ReturnType<typeof layOut>['lanes']} lanes */
function drawTimeline(canvas, view, lanes) {
    const pen = canvas.getContext('2d'), height = yOf(lanes.length), scale = Math.min(devicePixelRatio, 2);
    if (!pen) return;
    const ink = getComputedStyle(canvas).color;
    Object.assign(canvas, {width: view.width * scale, height: height * scale});
    pen.scale(scale, scale);
    pen.font = '11px monospace';
    pen.strokeStyle = ink;
    for (const lane of lanes) drawSlices(pen, view, lane.slices);
    if (view.chosen) drawLinks(pen, view, view.chosen);
    pen.clearRect(0, 0, LABEL_WIDTH, height);
    pen.fillStyle = ink;
    lanes.forEach((lane, i) => pen.fillText(lane.label.slice(0, 24), 0, yOf(i) + 14));
    const rough = (view.to - view.from) / 8, decade = 10 ** Math.floor(Math.log10(rough));
    const step = decade * ([1, 2, 5].find(factor => factor * decade >= rough) ?? 10);
    for (let offset = 0; offset < view.to - view.from; offset += step) {
        const x = xOf(view, view.from + offset);
        pen.fillRect(x, 4, 1, AXIS_HEIGHT - 6);
        pen.fillText(offset ? `+${formatTime(offset)}` : formatTime(view.from), x + 4, 14);
    }
}

/** @param {Timeline} timeline */
function timelineCard(timeline) {
    const {lanes, slices} = layOut(timeline);
    const last = largest(slices.map(slice => slice.end));
    const first = slices.reduce((ns, slice) => Math.min(ns, slice.start), last);
    const whole = Math.max(last - first, SHORTEST_VIEW_NS);
    const canvas = html('canvas', {tabindex: 0, role: 'img', 'aria-label': 'Timeline',
        style: `height:${yOf(lanes.length)}px`});
    const status = html('p', {class: 'status', 'aria-live': 'polite'});
    const range = html('output', {class: 'muted'});
    /** @type {View} */
    const view = {from: first, to: first + whole, width: 0};

    /** @param {number} from @param {number} length */
    const show = (from, length) => {
        view.from = Math.max(Math.min(from, first + whole - length), first);
        view.to = view.from + length;
        view.width = canvas.clientWidth;
        range.textContent = `${formatTime(length)} from ${formatTime(view.from)}`;
        drawTimeline(canvas, view, lanes);
    };
    /** @param {number} factor @param {number} anchor The part of the width that stays in place. */
    const zoom = (factor, anchor = 0.5) => {
        const before = view.to - view.from;
        const length = Math.min(Math.max(before / factor, SHORTEST_VIEW_NS), whole);
        show(view.from + (before - length) * anchor, length);
    };
    /** @param {number} part */
    const pan = part => show(view.from + (view.to - view.from) * part, view.to - view.from);
    /** @param {Slice | undefined} slice */
    const choose = slice => {
        if (!slice || slice === view.chosen) return;
        view.chosen = slice;
        status.textContent = describeSlice(slice);
        const length = view.to - view.from;
        show(slice.end < view.from || slice.start > view.to ? slice.start - length / 2 : view.from, length);
    };
    /** @param {number} step */
    const chooseNext = step => choose(view.chosen ? slices[slices.indexOf(view.chosen) + step] :
        slices.find(slice => slice.end >= view.from));
    /** @type {Record<string, () => void>} */
    const keys = {'+': () => zoom(2), '=': () => zoom(2), '-': () => zoom(0.5), Escape: () => zoom(0),
        ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2), n: () => chooseNext(1), p: () => chooseNext(-1)};

    canvas.onkeydown = event => {
        if (!(event.key in keys) || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        keys[event.key]();
    };
    canvas.addEventListener('wheel', event => {
        if (!event.ctrlKey && document.activeElement !== canvas) return;
        event.preventDefault();
        zoom(2 ** (-event.deltaY / 200), Math.max(event.offsetX - LABEL_WIDTH, 0) / (view.width - LABEL_WIDTH));
    }, {passive: false});
    canvas.onpointermove = event => {
        if (event.buttons) return pan(-event.movementX / (view.width - LABEL_WIDTH));
        choose(lanes[Math.floor((event.offsetY - AXIS_HEIGHT) / LANE_HEIGHT)]?.slices.find(slice =>
            event.offsetX > LABEL_WIDTH && xOf(view, slice.start) - 1 <= event.offsetX &&
            event.offsetX <= xOf(view, slice.end) + 1));
    };
    new ResizeObserver(() => pan(0)).observe(canvas);
    addEventListener('themechange', () => pan(0));

    const undrawn = timeline.events.length - slices.length;
    const help = 'Click it, then the wheel or + and - zoom, dragging or arrows pan, and n and p step through events.';
    return card('Events', timeline.extent + (undrawn ?
        ` ${formatCount(undrawn)} are too deep or far down to draw; .trace.json has them.` : ''),
    [html('div', {class: 'lanes'}, [canvas]), fill(status, {}, [help])],
    [range, button('Zoom in', keys['+']), button('Zoom out', keys['-']), button('Reset', keys.Escape)]);
}
