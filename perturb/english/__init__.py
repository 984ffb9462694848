"""The parse of a sentence, and English grammar and antonyms."""
