// Tables that sort and filter. Only the rows that show are in the document.

const FIRST_ROWS = 15;
const MORE_ROWS = 200;
const ROWS_WORTH_A_FILTER = 3;
const UNIT_SIZES = new Map([...TIME_UNITS, ['KiB', 2 ** 10], ['MiB', 2 ** 20], ['GiB', 2 ** 30],
    ['TiB', 2 ** 40], ['PiB', 2 ** 50]]);

/**
 * The figure that a cell shows, or NaN.
 * @param {string} cell
 */
function figureIn(cell) {
    const match = /^([+-]?[\d.]+(?:e[+-]\d+)?)([a-zA-Z]*)/.exec(cell.replaceAll(',', ''));
    return match ? Number(match[1]) * (UNIT_SIZES.get(match[2]) ?? 1) : NaN;
}

/**
 * What was not measured comes last in both directions.
 * @param {Row[]} rows @param {number} index @param {boolean} isText @param {number} direction
 */
function sortedRows(rows, index, isText, direction) {
    const {compare} = new Intl.Collator('en', {numeric: true});
    if (isText) return [...rows].sort((a, b) => direction * compare(a.cells[index], b.cells[index]));
    const keyed = rows.map(row => ({row, key: direction * figureIn(row.cells[index])}));
    return keyed.sort((a, b) => +isNaN(a.key) - +isNaN(b.key) || a.key - b.key).map(({row}) => row);
}

/** @param {string} text */
function figureCell(text) {
    if (text === '-') return html('td', {class: 'missing', title: 'not measured'}, [text]);
    return html('td', text.endsWith('+') ? {class: 'bound', title: 'a lower bound'} : {}, [text]);
}

/** @param {number} share @param {(Node | string)[]} content */
function nameCell(share, content) {
    return html('td', {class: 'text', style: `--share:${100 * share}%`}, content);
}

/** @param {HTMLElement} line @param {Histogram | undefined} histogram */
function histogramCell(line, histogram) {
    if (!histogram?.length) return figureCell('-');
    /** @type {HTMLElement | null} */
    let detail = null;
    const toggle = button(sparkline(histogram), () => {
        detail?.remove();
        detail = detail ? null : html('tr', {}, [html('td',
            {class: 'detail', colspan: line.children.length}, [histogramChart(histogram)])]);
        if (detail) line.after(detail);
        toggle.ariaExpanded = String(detail !== null);
    }, {class: 'plain', 'aria-label': 'Histogram of durations', 'aria-expanded': 'false'});
    return html('td', {}, [toggle]);
}

/** @param {Row} row @param {Column[]} columns @param {boolean} hasHistograms */
function tableRow(row, columns, hasHistograms) {
    const line = html('tr', {}, row.cells.map((text, i) =>
        !i ? nameCell(row.share, [nameNode(text)]) :
        columns[i].isText ? html('td', {class: 'text', title: text}, [text]) : figureCell(text)));
    if (hasHistograms) line.append(histogramCell(line, row.histogram));
    return line;
}

/**
 * Shows the first of many rows, and more on request.
 * @template T
 * @param {HTMLElement[]} headers
 * @param {(row: T) => HTMLElement} draw
 * @param {number} firstRows
 */
function pagedTable(headers, draw, firstRows) {
    /** @type {T[]} */
    let rows = [], limit = firstRows;
    const body = html('tbody');
    const more = button('', () => {
        limit += MORE_ROWS;
        show(rows);
    }, {class: 'more'});
    /** @param {T[]} all */
    const show = all => {
        rows = all;
        body.replaceChildren(...rows.slice(0, limit).map(draw));
        if (!rows.length) body.append(html('tr', {}, [html('td', {class: 'text missing'}, ['No match'])]));
        more.hidden = rows.length <= limit;
        more.textContent = `Show more (${formatCount(rows.length - limit)} left)`;
    };
    const table = html('table', {}, [html('thead', {}, [html('tr', {}, headers)]), body]);
    return {nodes: [html('div', {class: 'scroll'}, [table]), more], body, show};
}

/** @param {Table} table */
function tableParts({title, columns, rows, isOrdered}) {
    const hasHistograms = rows.some(row => row.histogram);
    const filter = html('input', {type: 'search', placeholder: 'Filter', 'aria-label': `Filter ${title}`});
    let sorted = rows;
    const refresh = () => {
        const wanted = filter.value.toLowerCase();
        paged.show(!wanted ? sorted : sorted.filter(row => row.cells.some((cell, i) =>
            columns[i].isText && cell.toLowerCase().includes(wanted))));
    };
    /** @param {number} index */
    const sortBy = index => {
        const {isText} = columns[index], before = headers[index].ariaSort;
        const ascends = before ? before === 'descending' : isText;
        for (const header of headers) header.removeAttribute('aria-sort');
        headers[index].ariaSort = ascends ? 'ascending' : 'descending';
        sorted = sortedRows(rows, index, isText, ascends ? 1 : -1);
        refresh();
    };
    /** @type {HTMLElement[]} */
    const headers = columns.map((column, i) => html('th', {class: column.isText ? 'text' : undefined},
        [isOrdered ? column.title : button(column.title, () => sortBy(i), {class: 'plain'})]));
    const paged = pagedTable([...headers, ...hasHistograms ? [html('th', {}, ['latency'])] : []],
        (/** @type {Row} */ row) => tableRow(row, columns, hasHistograms), FIRST_ROWS);
    filter.addEventListener('input', refresh);
    refresh();
    return {nodes: paged.nodes, controls: isOrdered || rows.length < ROWS_WORTH_A_FILTER ? [] : [filter]};
}

/** @param {Table} table */
function tableCard(table) {
    const {nodes, controls} = tableParts(table);
    return card(table.title, table.note, nodes, controls);
}

/**
 * Tables of one kind, of which only the first is open.
 * @param {Table[]} tables
 */
function foldedTables(tables) {
    return html('div', {class: 'card'}, tables.map((table, i) => html('details',
        {open: i ? undefined : '', 'data-title': table.title},
        [html('summary', {}, [titleOf(table.title, `${table.rows[0].cells[3]}; ${table.note}`)]),
            ...tableParts(table).nodes])));
}
