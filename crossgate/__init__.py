"""crossgate"""
