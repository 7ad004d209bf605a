"""The hip and the knee, whose surfaces and frames follow rules of their own."""
