// The flame graph, call tree and calls of the chosen thread.

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {Call | null} parent
 * @property {Map<number, Call>} inside
 * @property {number} depth
 * @property {Figure[]} figures Calls, total, self and wait.
 * @property {boolean} throttled
 * @property {number} size Its total, or that of the calls inside it if that is more.
 * @property {boolean} isOpen
 */

const FRAME_HEIGHT = 22;
const FLAME_LEVELS = 40;
const OUTER_FRAMES = 4;
const NARROWEST_FRAME = 0.002;
const TREE_ROWS = 30;
const SHARE_THAT_OPENS = 0.1;
const DEEPEST_INDENT = 24;

/** @param {string} name @param {Call | null} parent @returns {Call} */
function newCall(name, parent) {
    return {name, parent, inside: new Map(), depth: parent ? parent.depth + 1 : 0,
        figures: [0, 0, 0, 0], throttled: false, size: 0, isOpen: false};
}

/**
 * One tree from those of several threads.
 * @param {string} name @param {ThreadData[]} threads
 */
function buildTree(name, threads) {
    const root = newCall(name, null), all = [root];
    for (const thread of threads) {
        const open = [root];
        for (const [number, depth, calls, total, self, wait, throttled] of thread.tree) {
            const parent = open[depth - 1];
            let call = parent.inside.get(number);
            if (!call) {
                parent.inside.set(number, call = newCall(data.names[number], parent));
                all.push(call);
            }
            const sums = call.figures;
            [calls, total, self, wait].forEach((figure, i) => {
                const sum = sums[i];
                sums[i] = sum === null || figure === null ? null : sum + figure;
            });
            call.throttled ||= throttled > 0;
            open[depth] = call;
        }
    }
    // Backwards and without recursion, since a tree may be thousands of calls deep.
    for (const call of all.reverse()) {
        call.size = Math.max(call.size, call.figures[1] ?? 0);
        if (call.parent) call.parent.size += call.size;
    }
    for (const call of all) call.isOpen = call.size >= root.size * SHARE_THAT_OPENS;
    return root;
}

/** @param {Call} call */
function longestFirst(call) {
    return [...call.inside.values()].sort((a, b) => b.size - a.size);
}

/** @param {Figure[]} figures A count, and then times. @param {number | boolean} throttled */
function callCells([calls, ...times], throttled) {
    return [formatCount(calls), ...times.map(formatTime)].map((text, i) => atLeast(text, i < 4 && throttled));
}

/** @param {Call} call @param {Call} root */
function describeCall(call, root) {
    if (call === root) return `${root.name}: ${formatTime(root.size)} in probed calls`;
    const [calls, total, self, wait] = callCells(call.figures, call.throttled);
    return `total ${total} (${(100 * call.size / root.size).toFixed(1)}%), self ${self}, ` +
        `wait ${wait}, calls ${calls}: ${call.name}`;
}

/** @param {Call} root */
function flameGraph(root) {
    const graph = html('div', {class: 'flame'});
    const status = html('p', {class: 'status'}, [describeCall(root, root)]);
    /** @type {Map<Call, HTMLElement>} */
    const frames = new Map();

    /** @param {KeyboardEvent} event @param {Call} call */
    const move = (event, call) => {
        const siblings = (call.parent ? longestFirst(call.parent) : []).filter(call => frames.has(call));
        /** @type {Record<string, Call | null | undefined>} */
        const targets = {ArrowUp: call.parent, ArrowDown: longestFirst(call).find(call => frames.has(call)),
            ArrowLeft: siblings[siblings.indexOf(call) - 1], ArrowRight: siblings[siblings.indexOf(call) + 1]};
        const target = targets[event.key];
        if (event.key in targets) event.preventDefault();
        if (target) frames.get(target)?.focus();
        if (event.key === 'Escape') zoomTo(root);
    };
    /** @param {Call} call @param {number} level @param {number} left @param {number} width @param {boolean} isOuter */
    const addFrame = (call, level, left, width, isOuter) => {
        const frame = button(atLeast(shorten(call.name), call.throttled), () => zoomTo(call), {
            class: isOuter ? 'outer' : undefined, tabindex: -1, style: `top:${level * FRAME_HEIGHT}px;` +
                `left:${100 * left}%;width:${100 * width}%;--hue:${hueOf(call.name)}`});
        frame.onmouseenter = frame.onfocus = () => status.textContent = describeCall(call, root);
        frame.onkeydown = event => move(event, call);
        frames.set(call, frame);
        return level + 1;
    };
    /** @param {Call} top */
    const draw = top => {
        /** @type {Call[]} */
        const outer = [];
        for (let call = top.parent; call; call = call.parent)
            if (outer.length < OUTER_FRAMES || call === root) outer.unshift(call);
        frames.clear();
        outer.forEach((call, level) => addFrame(call, level, 0, 1, true));
        let levels = 0;
        const pending = [{call: top, left: 0}];
        for (let {call, left} of pending) {
            const level = outer.length + call.depth - top.depth;
            levels = addFrame(call, level, left, call.size / top.size, call === root);
            for (const inner of level < FLAME_LEVELS ? longestFirst(call) : []) {
                if (inner.size / top.size >= NARROWEST_FRAME) pending.push({call: inner, left});
                left += inner.size / top.size;
            }
        }
        graph.replaceChildren(...frames.values());
        graph.style.height = `${levels * FRAME_HEIGHT}px`;
        if (levels > FLAME_LEVELS) status.append('. Zoom in to see deeper calls.');
        frames.get(top)?.setAttribute('tabindex', '0');
    };
    /** @param {Call} call */
    const zoomTo = call => {
        draw(call);
        frames.get(call)?.focus({preventScroll: true});
    };
    draw(root);
    return card('Flame graph', 'width: total time. Click or Enter zooms, arrows move, Escape resets',
        [graph, status]);
}

/** @param {Call} root */
function callTree(root) {
    const visibleCalls = () => {
        const calls = [], pending = longestFirst(root).reverse();
        for (let call; (call = pending.pop());) {
            calls.push(call);
            if (call.isOpen) longestFirst(call).reverse().forEach(inner => pending.push(inner));
        }
        return calls;
    };
    /** @param {Call} call */
    const toggle = call => {
        call.isOpen = !call.isOpen;
        const calls = visibleCalls();
        paged.show(calls);
        paged.body.children[calls.indexOf(call)].querySelector('button')?.focus();
    };
    /** @param {Call} call @returns {HTMLElement} */
    const draw = call => {
        const twist = !call.inside.size ? html('span', {class: 'twist'}) : button('', () => toggle(call),
            {class: 'plain twist', 'aria-expanded': String(call.isOpen), 'aria-label': shorten(call.name)});
        const depth = call.depth > DEEPEST_INDENT ? `${call.depth} ` : '';
        const name = html('div', {style: `display:flex;margin-left:${Math.min(call.depth - 1, DEEPEST_INDENT) * .8}rem`},
            [twist, depth, nameNode(call.name)]);
        return html('tr', {}, [nameCell(call.size / root.size || 0, [name]),
            ...callCells(call.figures, call.throttled).map(figureCell)]);
    };
    const headers = ['name', 'calls', 'total', 'self', 'wait'].map((title, i) =>
        html('th', i ? {} : {class: 'text', style: 'width:60%'}, [title]));
    const paged = pagedTable(headers, draw, TREE_ROWS);
    paged.show(visibleCalls());
    return card('Call tree', 'total = self + wait + calls inside', paged.nodes);
}

/** @param {ThreadData} thread */
function threadCalls({functions}) {
    /** @param {ThreadData['functions'][0]} row */
    const ownTime = row => (row[4] ?? 0) + (row[5] ?? 0);
    const all = functions.reduce((sum, row) => sum + ownTime(row), 0);
    return tableCard({
        title: 'Calls of this thread',
        note: '+ at least',
        columns: ['name', 'calls', 'total', 'self', 'wait', 'mean', 'p99', 'max']
            .map((title, i) => ({title, isText: !i})),
        rows: functions.map(row => ({share: ownTime(row) / all || 0,
            cells: [data.names[row[0]], ...callCells(row.slice(2), row[1])]})),
    });
}

function threadViews() {
    const sources = [...document.querySelectorAll('[data-thread]')];
    if (!sources.length) return [];
    const labels = sources.map(source => source.getAttribute('data-thread') ?? '');
    const choices = sources.length > 1 ? [...labels, 'all threads'] : labels;
    const choice = html('select', {}, choices.map(label => html('option', {}, [shorten(label)])));
    const views = html('section');
    const show = () => {
        const chosen = sources[choice.selectedIndex];
        /** @type {ThreadData[]} */
        const threads = (chosen ? [chosen] : sources).map(source => JSON.parse(source.textContent ?? ''));
        const root = buildTree(choices[choice.selectedIndex], threads);
        views.replaceChildren(...root.size ? [flameGraph(root)] : [], ...root.inside.size ? [callTree(root)] : [],
            ...chosen && threads[0].functions.length ? [threadCalls(threads[0])] : []);
    };
    choice.addEventListener('change', show);
    show();
    return [html('label', {}, ['Thread ', choice]), views];
}
