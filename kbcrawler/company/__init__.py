"""The company document: facts, their verification, rendering and audit."""
