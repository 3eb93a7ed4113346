"""The parts of any report: numbers, charts, blocks, and the page that holds them. None knows what a study is."""
