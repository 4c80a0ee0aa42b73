"""Boxes and their damage in the files of annotation programs: CVAT, COCO, YOLO, Label Studio."""
