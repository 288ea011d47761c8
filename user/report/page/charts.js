// Histograms, the steal matrix and the speed-up curve.

const HEAT_MAP_THREADS = 48;
const HEAT_MAP_THREADS_WITH_COUNTS = 12;

/**
 * Gathers buckets into bins of equal width on a logarithmic axis, never splitting one.
 * @param {Histogram} histogram
 * @param {number} most
 */
function binsOf(histogram, most) {
    /** @param {number} ns */
    const bucketOf = ns => {
        const shift = Math.max(Math.floor(Math.log2(ns)) - 4, 0);
        return shift * 16 + Math.floor(ns / 2 ** shift);
    };
    /** @param {number} bucket */
    const startOf = bucket => bucket < 16 ? bucket : (16 + bucket % 16) * 2 ** ((bucket >> 4) - 1);
    const buckets = histogram.filter((_, i) => i % 2 === 0).map(bucketOf);
    const last = largest(buckets), first = buckets.reduce((a, b) => Math.min(a, b), last);
    const step = Math.ceil((last - first + 1) / most);
    const bins = Array.from({length: Math.floor((last - first) / step) + 1}, (_, i) =>
        ({from: startOf(first + i * step), to: startOf(first + (i + 1) * step), count: 0}));
    buckets.forEach((bucket, i) => {
        bins[Math.floor((bucket - first) / step)].count += histogram[2 * i + 1];
    });
    return bins;
}

/** @param {ReturnType<typeof binsOf>} bins @param {number} width @param {number} height */
function barsOf(bins, width, height) {
    const tallest = largest(bins.map(bin => bin.count));
    return bins.flatMap((bin, i) => {
        const size = Math.max(height * bin.count / tallest, 1.5);
        const text = `${formatTime(bin.from)} to ${formatTime(bin.to)}: ${formatCount(bin.count)}`;
        return bin.count ? [svg('rect', {x: i * width, y: height - size, width: width - 1,
            height: size}, [svg('title', {}, [text])])] : [];
    });
}

/** @param {Histogram} histogram */
function sparkline(histogram) {
    return svg('svg', {width: 64, height: 16}, barsOf(binsOf(histogram, 16), 4, 16));
}

/** @param {Histogram} histogram */
function histogramChart(histogram) {
    const bins = binsOf(histogram, 48), width = 15, height = 90, margin = 24;
    const labels = [...bins.map(bin => bin.from), bins[bins.length - 1].to].flatMap((ns, i) =>
        i % 4 ? [] : [svg('text', {x: i * width, y: height + 14, 'text-anchor': 'middle'},
            [formatTime(ns)])]);
    const tallest = `tallest bar: ${formatCount(largest(bins.map(bin => bin.count)))}`;
    const size = 48 * width + 2 * margin;
    return svg('svg', {class: 'histogram', width: size, viewBox: `${-margin} -18 ${size} 128`,
        role: 'img', 'aria-label': `Histogram of durations; ${tallest}`}, [
        svg('line', {class: 'rule', x2: bins.length * width, y1: height, y2: height}),
        svg('text', {y: -6}, [tallest]), ...barsOf(bins, width, height), ...labels]);
}

/** @param {Scheduler} scheduler */
function heatMap(scheduler) {
    /** @type {Map<Figure, number>} */
    const activity = new Map();
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const [thief, victim, steals] of scheduler.steals) {
        for (const tid of [thief, victim]) activity.set(tid, (activity.get(tid) ?? 0) + (steals ?? 0));
        counts.set(`${thief} ${victim}`, (counts.get(`${thief} ${victim}`) ?? 0) + (steals ?? 0));
    }
    const tids = [...activity].sort((a, b) => b[1] - a[1]).slice(0, HEAT_MAP_THREADS)
        .map(([tid]) => tid).sort((a, b) => (a ?? Infinity) - (b ?? Infinity));
    const most = largest([...counts.values()]);
    /** @param {Figure} tid @param {string} scope */
    const header = (tid, scope) => html('th', {scope}, [String(tid ?? 'unknown')]);
    const rows = tids.filter(tid => tid !== null).map(thief => html('tr', {}, [header(thief, 'row'),
        ...tids.map(victim => {
            const count = counts.get(`${thief} ${victim}`) ?? 0;
            return html('td', {style: `--heat:${count / most}`,
                title: `${thief} stole ${formatCount(count)} from ${victim ?? 'unknown'}`},
            [count ? formatCount(count) : '']);
        })]));
    const table = html('table', {class: tids.length > HEAT_MAP_THREADS_WITH_COUNTS ? 'heat dense' : 'heat'},
        [html('tr', {}, [html('th'), ...tids.map(tid => header(tid, 'col'))]), ...rows]);
    const cut = activity.size > tids.length ? `; the busiest ${tids.length} of ${activity.size}` : '';
    const shared = scheduler.stealsLeftOut === 0 ? '' :
        `; ${formatCount(scheduler.stealsLeftOut)} steals are only in the tables, since several processes have their threads' ids`;
    return card(`Steals in ${data.names[scheduler.runtime]}`,
        `a row for each thief, a column for each victim${cut}${shared}`,
        [html('div', {class: 'scroll', tabindex: 0}, [table])]);
}

/** @param {Region['speedups']} speedups */
function speedupChart(speedups) {
    const points = [[1, 1, 1], ...speedups], width = 460, height = 150;
    const top = 4 * Math.ceil(largest(points.map(point => point[2])) / 4);
    const octaves = Math.log2(largest(points.map(point => point[0]))) || 1;
    /** @param {number} cores */
    const x = cores => width * Math.log2(cores) / octaves;
    /** @param {number} speedup */
    const y = speedup => height * (1 - speedup / top);
    const least = points.map(point => `${x(point[0])},${y(point[1])}`);
    const most = points.map(point => `${x(point[0])},${y(point[2])}`);
    const grid = [0, 1, 2, 3, 4].map(quarter => top * quarter / 4).flatMap(speedup => [
        svg('line', {class: 'rule', x2: width, y1: y(speedup), y2: y(speedup)}),
        svg('text', {x: -6, y: y(speedup) + 4, 'text-anchor': 'end'}, [`${speedup}\u00d7`])]);
    const labels = points.map(([cores, low, high]) =>
        svg('text', {x: x(cores), y: height + 16, 'text-anchor': 'middle'},
            [String(cores), svg('title', {}, [`${low} to ${high} times`])]));
    return svg('svg', {class: 'speedup', width: width + 70, role: 'img',
        viewBox: `-46 -10 ${width + 70} ${height + 44}`, 'aria-label': 'Speed-up by cores'}, [
        ...grid, svg('polygon', {class: 'band', points: [...most, ...[...least].reverse()].join(' ')}),
        ...[least, most].map(line => svg('polyline', {class: 'curve', points: line.join(' ')})),
        ...labels, svg('text', {x: width / 2, y: height + 31, 'text-anchor': 'middle'}, ['cores'])]);
}

/** @param {Scheduler} scheduler */
function workAndSpan({runtime, regions}) {
    const content = html('div');
    const choice = html('select', {'aria-label': 'Region'},
        regions.map(region => html('option', {}, [shorten(data.names[region.name])])));
    const show = () => {
        const {work, span, parallelism, speedups} = regions[choice.selectedIndex];
        const figures = [['work', formatTime(work)], ['span', formatTime(span)],
            ['parallelism', parallelism?.toFixed(1) ?? '-']];
        content.replaceChildren(
            html('div', {class: 'figures'}, figures.map(([name, value]) =>
                html('span', {}, [html('b', {}, [value]), name]))),
            ...speedups.length ? [speedupChart(speedups)] : []);
    };
    choice.selectedIndex = Math.max(regions.findIndex(region => region.speedups.length), 0);
    choice.addEventListener('change', show);
    show();
    return card(`Work and span in ${data.names[runtime]}`,
        'and the least and most speed-up that they allow', [choice, content]);
}

/** @param {Scheduler} scheduler */
function schedulerCharts(scheduler) {
    const cards = [...scheduler.steals.length || scheduler.stealsLeftOut ? [heatMap(scheduler)] : [],
        ...scheduler.regions.length ? [workAndSpan(scheduler)] : []];
    return cards.length ? [html('div', {class: 'cards'}, cards)] : [];
}
