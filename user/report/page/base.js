'use strict';
// What html_data.c writes, and what all parts of the page share. The parts make one script.

/** @typedef {number | null} Figure Null if it was not measured. */
/** @typedef {number[]} Histogram Each bucket's start, and then its count. */
/** @typedef {{cells: string[], share: number, histogram?: Histogram}} Row */
/** @typedef {{title: string, isText: boolean}} Column */
/**
 * @typedef {{title: string, note: string, section?: string, isOrdered?: boolean,
 *            columns: Column[], rows: Row[]}} Table
 */
/**
 * @typedef {{name: number, work: Figure, span: Figure, parallelism: Figure,
 *            speedups: [cores: number, least: number, most: number][]}} Region
 */
/**
 * @typedef {{runtime: number, regions: Region[], stealsLeftOut: Figure,
 *            steals: [thief: Figure, victim: Figure, steals: Figure][]}} Scheduler
 */
/**
 * @typedef {object} ThreadData
 * @property {[name: number, depth: number, calls: Figure, total: Figure, self: Figure,
 *             wait: Figure, throttled: number][]} tree
 * @property {[name: number, throttled: number, calls: Figure, ...times: Figure[]][]} functions
 */
/**
 * @typedef {object} Timeline
 * @property {string} extent
 * @property {{label: string, isDevice: boolean}[]} tracks
 * @property {[name: number, track: number, start: number, duration: number, launch: Figure,
 *             throttled: number][]} events
 */
/**
 * A number that stands for a name is its place in `names`.
 * @type {{tables: Table[], names: string[], schedulers?: Scheduler[],
 *         tickLengths?: Histogram | null, timeline?: Timeline}}
 */
const data = JSON.parse(document.getElementById('data')?.textContent ?? '');

/** @type {[string, number][]} */
const TIME_UNITS = [['ns', 1], ['us', 1e3], ['ms', 1e6], ['s', 1e9], ['min', 60e9], ['h', 3600e9],
    ['d', 86400e9]];
const SHORT_NAME_LENGTH = 72;

/** @typedef {Record<string, string | number | undefined>} Attributes */

/**
 * Strings become text nodes, and nothing else puts a name into the page.
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        if (value !== undefined) node.setAttribute(name, String(value));
    for (const child of children) node.append(child);
    return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, children = []) {
    return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, children = []) {
    return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {Node | string} label @param {() => void} action @param {Attributes} attributes */
function button(label, action, attributes = {}) {
    const node = html('button', attributes, [label]);
    node.addEventListener('click', action);
    return node;
}

/** @param {string} title @param {string} note */
function titleOf(title, note) {
    return html('h3', {}, [title, ' ', html('small', {}, [note])]);
}

/** @param {string} title @param {string} note @param {Node[]} content @param {Node[]} controls */
function card(title, note, content, controls = []) {
    const heading = html('div', {class: 'heading'}, [titleOf(title, note), ...controls]);
    return html('div', {class: 'card', 'data-title': title}, [heading, ...content]);
}

/**
 * As units.c does.
 * @param {Figure} ns
 */
function formatTime(ns) {
    if (ns === null) return '-';
    const [unit, size] = TIME_UNITS.find(([, size]) => ns / size < 999.5) ?? TIME_UNITS[6];
    const value = ns / size;
    return value.toFixed(size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2) + unit;
}

const countFormat = new Intl.NumberFormat('en-US');

/** @param {Figure} count */
function formatCount(count) {
    return count === null ? '-' : countFormat.format(count);
}

/** @param {string} figure @param {number | boolean} isLowerBound */
function atLeast(figure, isLowerBound) {
    return isLowerBound && figure !== '-' ? figure + '+' : figure;
}

/**
 * Cuts from the middle: long names often differ only at one end.
 * @param {string} name
 */
function shorten(name) {
    const letters = [...name], third = SHORT_NAME_LENGTH / 3;
    if (letters.length <= SHORT_NAME_LENGTH) return name;
    return [...letters.slice(0, 2 * third), '\u2026', ...letters.slice(-third)].join('');
}

/**
 * A long name opens on a click.
 * @param {string} name @returns {Node | string}
 */
function nameNode(name) {
    const short = shorten(name);
    if (short === name) return name;
    return html('details', {}, [html('summary', {}, [short]), name]);
}

/**
 * The same name has the same colour everywhere.
 * @param {string} name
 */
function hueOf(name) {
    let hash = 0;
    for (const letter of name.slice(0, 200)) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
    return hash * 47 % 360;
}

/** @param {number[]} numbers */
function largest(numbers) {
    return numbers.reduce((a, b) => Math.max(a, b), 0);
}
