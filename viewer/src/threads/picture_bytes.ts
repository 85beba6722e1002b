import type { Picture } from "../data/backend";
import type { Reader } from "../data/reader";
import type { Launch } from "./launch";

/** Reads what encode_picture in src/view/threads/picture.h writes. */
export function readPicture(reader: Reader, launch: Launch): Picture {
  const [width, height] = [reader.varint(), reader.varint()];
  return {
    width,
    height,
    waitingNs: reader.varint(),
    finishedNs: reader.varint(),
    runningNs: launch.nodes.map(() => reader.varint()),
    rows: Array.from({ length: height }, () => ({
      block: reader.varint(),
      thread: reader.varint(),
      sm: reader.varint(),
    })),
    activity: new Float32Array(reader.take(width * 12).slice().buffer),
    pixels: reader.take(width * height * 4).slice(), // to align it
  };
}
