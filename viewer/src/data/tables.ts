export type Cell = string | number | boolean | null;

export interface Table<Row = Record<string, Cell>> {
  columns: string[];
  rows: Row[];
  /** More than `rows.length` if the table was too large to send whole. */
  total: number;
}

interface Encoded {
  tables: Record<string, { columns: string[]; rows: Cell[][]; total: number }>;
  texts: string[];
}

/** The tables that src/view/page/table_json.h writes. Each is decoded when it is first used. */
export class Tables {
  private readonly encoded: Encoded;
  private readonly decoded = new Map<string, Table>();
  private readonly grouped = new Map<string, Map<Cell, unknown[]>>();

  constructor(json: string) {
    this.encoded = JSON.parse(json) as Encoded;
  }

  /** Of those that have rows. */
  names(): string[] {
    return Object.keys(this.encoded.tables).filter((name) => this.has(name));
  }

  has(name: string): boolean {
    return (this.encoded.tables[name]?.total ?? 0) > 0;
  }

  table(name: string): Table {
    let table = this.decoded.get(name);
    if (!table) {
      const { columns = [], rows = [], total = 0 } = this.encoded.tables[name] ?? {};
      table = { columns, total, rows: rows.map((cells) => this.decodeRow(columns, cells)) };
      this.decoded.set(name, table);
    }
    return table;
  }

  rows<Row>(name: string): Row[] {
    return this.table(name).rows as Row[];
  }

  /** The rows that have this value in this column. */
  matching<Row>(name: string, column: string, value: Cell): Row[] {
    let groups = this.grouped.get(`${name} ${column}`);
    if (!groups) {
      this.grouped.set(`${name} ${column}`, (groups = new Map<Cell, unknown[]>()));
      for (const row of this.table(name).rows) {
        const key = row[column] ?? null;
        if (!groups.get(key)?.push(row)) groups.set(key, [row]);
      }
    }
    return (groups.get(value) ?? []) as Row[];
  }

  private decodeRow(columns: string[], cells: Cell[]): Record<string, Cell> {
    const row: Record<string, Cell> = {};
    columns.forEach((column, at) => {
      const cell = cells[at] ?? null;
      row[column] = typeof cell === "string" ? (this.encoded.texts[Number(cell)] ?? "") : cell;
    });
    return row;
  }
}
