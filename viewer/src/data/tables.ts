import type { Schema } from "./schema";

export type Cell = string | number | boolean | null;

export interface Table<Row = Record<string, Cell>> {
  columns: string[];
  rows: Row[];
  /** More than `rows.length` if the table was too large to send whole. */
  total: number;
  /** Of the table and of each column. The rows that only the page reads have none. */
  meaning?: string;
  help?: string[];
}

interface Encoded {
  tables: Record<string, Table<Cell[]>>;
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

  /** Of the declared tables that have rows. */
  names(): string[] {
    return Object.keys(this.encoded.tables).filter((name) => this.encoded.tables[name]!.meaning);
  }

  has(name: string): boolean {
    return (this.encoded.tables[name]?.total ?? 0) > 0;
  }

  table(name: string): Table {
    let table = this.decoded.get(name);
    if (!table) {
      const sent = this.encoded.tables[name] ?? { columns: [], rows: [], total: 0 };
      table = { ...sent, rows: sent.rows.map((cells) => this.decodeRow(sent.columns, cells)) };
      this.decoded.set(name, table);
    }
    return table;
  }

  /** A declared table has its type from the schema. The page's own rows name theirs. */
  rows<Name extends keyof Schema>(name: Name): Schema[Name][];
  rows<Row>(name: string): Row[];
  rows<Row>(name: string): Row[] {
    return this.table(name).rows as Row[];
  }

  /** The rows that have this value in this column. */
  matching<Name extends keyof Schema>(
    name: Name,
    column: keyof Schema[Name],
    value: Cell,
  ): Schema[Name][];
  matching<Row>(name: string, column: string, value: Cell): Row[];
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
