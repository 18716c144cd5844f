import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { MIB } from '../model/units.ts';
import { parseFile, type ParsedFile } from './yaml/parse.ts';

/** Parsed files by the digest of their content. Placeholders aren't filled yet, so requests can share them. */
export interface ParseCache {
  parse(content: string): ParsedFile;
}

const CACHE_BYTES = 64 * MIB;
const BYTES_PER_CHARACTER = 6;
const BYTES_PER_ENTRY = 256;

export function createParseCache(): ParseCache {
  const files = new LRUCache<string, ParsedFile>({ maxSize: CACHE_BYTES });
  return {
    parse(content) {
      // UTF-8 would give all lone surrogates the same bytes.
      const digest = createHash('sha256').update(content, 'utf16le').digest('base64');
      const known = files.get(digest);
      if (known !== undefined) return known;
      const parsed = parseFile(content);
      const entries = 1 + parsed.documents.length + parsed.faults.length;
      files.set(digest, parsed, {
        size: content.length * BYTES_PER_CHARACTER + parsed.aliasBytes + entries * BYTES_PER_ENTRY,
      });
      return parsed;
    },
  };
}
